import { useServer } from "../support/server.js";
import { eventually, run } from "../support/processes.js";
import { openWire } from "../support/wire.js";

const MAX_WAITERS = 5;

const server = useServer({ WAITCOND_MAX_WAITERS: String(MAX_WAITERS) });

const ask = ({ name }, below: string) => server.api("GET", `/v1/handles/${name}${below}`);

/** Gives the answer to come, once its request is parked beside so many `others`. */
async function parked(handle, below: string, others = 0) {
  const answer = ask(handle, below);
  await server.untilParked(others + 1);
  return { answer };
}

it("answers 200 with a pending handle when the time is up", async () => {
  const handle = await server.create();
  for (const timeout of [0, 0.1])
    expect(await ask(handle, `/wait?timeout=${timeout}`)).toMatchObject({
      status: 200,
      body: { state: "pending" },
    });
});

it("answers when the last signal comes, without credentials", async () => {
  const handle = await server.create({ count: 2 });
  const { answer } = await parked(handle, "/wait?timeout=43200");
  await server.signal(handle);
  await server.signal(handle);
  expect((await answer).body).toMatchObject({ state: "succeeded", received: 2 });
  expect((await answer).text).not.toContain(handle.token);
});

it("waits for one machine, through its progress and the others' success", async () => {
  const handle = await server.create({ expect: ["Leader", "worker"], count: 1 });
  const { answer } = await parked(handle, "/wait?id=leader&timeout=600");
  await server.signal(handle, { id: "leader", status: "PROGRESS" });
  await server.signal(handle, { id: "worker" });
  await server.signal(handle, { id: "LEADER", data: "join-token" });
  expect((await answer).body.signal).toMatchObject({ id: "Leader", status: "SUCCESS", data: "join-token" });
});

it("stops waiting for one machine when the handle ends badly", async () => {
  const handle = await server.create({ count: 2 });
  const { answer } = await parked(handle, "/wait?id=a&timeout=600");
  await server.signal(handle, { id: "b", status: "FAILURE" });
  expect((await answer).body).toMatchObject({ state: "failed", signal: null });
});

it("tells waiters of a deleted handle that it was cancelled, even when its name is used again", async () => {
  const handle = await server.create();
  const waits = [await parked(handle, "/wait?timeout=600"), await parked(handle, "/events?after=1&timeout=600", 1)];
  await server.ok("DELETE", `/v1/handles/${handle.name}`);
  await server.create({ name: handle.name });
  expect((await waits[0].answer).body).toMatchObject({ id: handle.id, state: "cancelled" });
  expect((await waits[1].answer).body.items).toMatchObject([{ type: "settled", state: "cancelled" }]);
});

it("shows a refusal to whoever follows the timeline", async () => {
  const handle = await server.create();
  const { answer } = await parked(handle, "/events?after=1&timeout=600");
  await server.signal(handle, "{status: SUCCESS}");
  expect((await answer).body.items).toMatchObject([
    { seq: 2, type: "rejected", code: "invalid_json", cause: "quotes_stripped" },
  ]);
});

it("gives the outcome as the status of result", async () => {
  const handle = await server.create({ count: 2, max_failures: 1 });
  const pending = await ask(handle, "/result?timeout=0");
  expect(pending).toMatchObject({ status: 503, body: { code: "pending", detail: "0 of 2 received" } });
  expect(pending.headers.get("retry-after")).toBe("1");

  await server.signal(handle, { id: "a", data: 1 });
  await server.signal(handle, { id: "b", status: "FAILURE", reason: "disk full" });
  expect(await ask(handle, "/result?id=a")).toMatchObject({
    status: 200,
    body: { state: "pending", signal: { data: 1 } },
  });
  expect(await ask(handle, "/result?id=b")).toMatchObject({
    status: 409,
    body: { code: "failed", detail: "b failed: disk full" },
  });

  await server.ok("POST", `/v1/handles/${handle.name}/cancel`, { reason: "enough" });
  expect(await ask(handle, "/result")).toMatchObject({
    status: 409,
    body: { code: "cancelled", detail: "Cancelled: enough" },
  });
});

it("words a numbered machine's failure so that it does not read as a count", async () => {
  const handle = await server.create({ count: 5 });
  await server.signal(handle, { id: "3", status: "FAILURE", reason: "disk full" });
  expect((await ask(handle, "/result?id=3")).body.detail).toBe("id 3 failed: disk full");
});

it("lets curl wait with nothing but -f and --retry", async () => {
  const handle = await server.create();
  const url = `${server.url}/v1/handles/${handle.name}/result?timeout=0`;
  const curl = run("curl", ["-fsS", "--retry", "30", "-H", `Authorization: Bearer ${server.adminKey}`, url]);
  await ask(handle, "/wait?timeout=0.5");
  await server.signal(handle, { id: "a", data: { ip: "10.0.0.5" } });
  expect(JSON.parse((await curl).stdout).data).toEqual({ a: { ip: "10.0.0.5" } });
});

it("refuses a waiter past the limit, and frees the place of one who leaves", async () => {
  const handle = await server.create();
  const request = `GET /v1/handles/${handle.name}/wait?timeout=600 HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${server.adminKey}\r\n\r\n`;
  const wires = await Promise.all(Array.from({ length: MAX_WAITERS + 1 }, () => openWire(server.url)));
  for (const { socket } of wires) socket.write(request);
  expect(await Promise.race(wires.map(({ answer }) => answer))).toMatchObject({
    status: 503,
    body: { code: "too_many_waiters" },
  });
  for (const { socket } of wires) socket.destroy();
  await eventually(async () => (await ask(handle, "/wait?timeout=0.05")).status === 200);
});
