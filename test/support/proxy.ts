// The network between a node and PostgreSQL, with the faults that a real one has.
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { onFinish } from "./processes.js";

const NOTIFICATION = "A".charCodeAt(0);

export async function startProxy(databaseUrl: string, { dropsNotifications = false } = {}) {
  const url = new URL(databaseUrl);
  const databasePort = Number(url.port);
  const links = new Set<{ ends: Socket[]; silent: boolean }>();
  let hanging = false;
  let refusing = false;
  let dropped = 0;

  const server = createServer({ noDelay: true, allowHalfOpen: true }, (node) => {
    if (refusing) return void node.destroy();
    const database = connect({ port: databasePort, host: "127.0.0.1", noDelay: true });
    const link = { ends: [node, database], silent: hanging };
    links.add(link);
    const close = () => {
      if (link.silent) return;
      for (const end of link.ends) end.end();
      links.delete(link);
    };
    for (const end of link.ends) end.on("error", close).on("end", close);
    node.on("data", (bytes) => link.silent || database.write(bytes));

    // Each message from the server is a type byte, then a length that counts itself.
    let unread = Buffer.alloc(0);
    database.on("data", (bytes) => {
      if (link.silent) return;
      if (!dropsNotifications) return void node.write(bytes);
      unread = Buffer.concat([unread, bytes]);
      while (unread.length >= 5 && unread.length > unread.readUInt32BE(1)) {
        const message = unread.subarray(0, 1 + unread.readUInt32BE(1));
        unread = unread.subarray(message.length);
        if (message[0] === NOTIFICATION) dropped++;
        else node.write(message);
      }
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  url.port = String(server.address().port);

  function cut() {
    for (const { ends } of links) for (const end of ends) end.destroy();
    links.clear();
  }
  onFinish(() => {
    server.close();
    cut();
  });

  return {
    url: url.href,
    cut,
    droppedNotifications: () => dropped,
    /** Cuts every connection, new ones too, until the function that it gives is called. */
    refuse() {
      refusing = true;
      cut();
      return () => void (refusing = false);
    },
    /** From now on nothing gets through, and neither end is told. */
    hang() {
      hanging = true;
      for (const link of links) link.silent = true;
    },
    /** New connections work again. Those that hung never do, as after a failover. */
    mend: () => void (hanging = false),
  };
}
