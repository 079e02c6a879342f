import { once } from "node:events";
import type { Server, Socket } from "node:net";
import { onFinish } from "./processes.js";

/** Has a test's own server listen on loopback, or on a unix socket, until `close` or the end of the test file. */
export async function listen(server: Server, where: number | { path: string } = 0) {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  await once(server.listen(typeof where === "number" ? { host: "127.0.0.1", port: where } : where), "listening");
  function close() {
    const closed = new Promise((resolve) => server.close(resolve));
    for (const socket of sockets) socket.destroy();
    return closed;
  }
  onFinish(close);
  const { port } = server.address() as { port: number };
  return { port, url: `http://127.0.0.1:${port}`, close };
}
