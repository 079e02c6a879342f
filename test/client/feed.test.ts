import { Client } from "../../src/client/index.js";
import { machineOf } from "../cli/beat.js";
import { useServer } from "../support/server.js";

const server = useServer();
const connect = () => new Client({ url: server.url, apiKey: server.adminKey });

it("reads the machines, a log and the fleet", async () => {
  const client = connect();
  const handle = await client.createHandle({ expect: ["a/1", "b", "c"], lost_after: "2m", reads: ["leader"] });
  expect(handle).toMatchObject({ lost_after: 120, reads: ["leader"] });
  await machineOf(server, handle, "a/1").beat("hello\n");
  await machineOf(server, handle, "b").succeed();
  const ids = [];
  for await (const { id } of client.listMachines(handle.name, { state: ["booting", "missing"], limit: 1 }))
    ids.push(id);
  expect(ids).toEqual(["a/1", "c"]);
  const log = await client.getMachineLog(handle.name, "a/1");
  expect(log).toMatchObject({ text: "hello\n", dropped: 0, state: "booting" });
  expect((await client.getMachineLog(handle.name, "a/1", { after: log.next })).text).toBe("");
  const { machines, cursor } = await client.getFleet(handle.name);
  expect(machines).toEqual({ missing: 1, booting: 1, lost: 0, succeeded: 1, failed: 0 });
  expect(await client.getFeed(handle.name, { cursor, include: ["events", "output"] })).toMatchObject({
    events: [],
    output: [],
  });
});

it("follows a feed through a restart, and gives nothing twice", async () => {
  const handle = await server.create();
  const machine = machineOf(server, handle, "a");
  await machine.beat("before\n");
  let restarted: Promise<unknown>;
  const onRetry = () => void (restarted ??= server.launch().then(() => machine.beat("after\n")));
  let text = "";
  for await (const { output } of connect().followFeed(handle.name, { include: "output", onRetry })) {
    text += output.map((piece) => piece.text).join("");
    if (text.includes("after")) break;
    if (restarted === undefined) await server.stop();
  }
  await restarted;
  expect(text).toBe("before\nafter\n");
});

it("stops following at an abort, and when the handle is deleted", async () => {
  const { name } = await server.create();
  const stop = new AbortController();
  const [aborted, orphaned] = [connect().followFeed(name, { signal: stop.signal }), connect().followFeed(name)];
  expect((await aborted.next()).value).toMatchObject({ events: [{ type: "created" }], handle: { name } });
  await orphaned.next();
  stop.abort("enough");
  await expect(aborted.next()).rejects.toBe("enough");
  await server.ok("DELETE", `/v1/handles/${name}`);
  await expect(orphaned.next()).rejects.toMatchObject({ code: "handle_not_found" });
});
