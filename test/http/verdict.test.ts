// The wait that engines use. test/scenarios has the table that each engine runs through it.
import { apiAt } from "../support/api.js";
import { useServer } from "../support/server.js";

const server = useServer();
const path = ({ name }, below = "") => `/v1/handles/${name}${below}`;
const wait = (handle, body = {}) => server.ok("POST", path(handle, "/wait"), body);
const fail = (handle, id: string, more = {}) =>
  server.signal(handle, { status: "FAILURE", id, reason: "no disk", ...more });

async function succeeded(settings = {}, ids = ["a"]) {
  const handle = await server.create(settings);
  for (const id of ids) await server.signal(handle, { status: "SUCCESS", id, data: id });
  return handle;
}

it("starts a held clock only when asked to, and answers the first request at once", async () => {
  const handle = await server.create({ start: "manual" });
  expect(await wait(handle)).toMatchObject({ verdict: "pending", started: false, handle: { started_at: null } });
  const first = await wait(handle, { start: true });
  expect(first).toMatchObject({ verdict: "pending", started: true, handle: { started_at: expect.any(String) } });
  expect(first.url).toBe(`${server.url}/#/handles/${handle.name}?project=default`);
  expect(JSON.stringify(first)).not.toContain(handle.token);

  const next = wait(handle, { start: true, cursor: first.cursor, data: true });
  await server.untilParked(1);
  await server.signal(handle, { status: "SUCCESS", id: "a", data: 5 });
  expect(await next).toMatchObject({ verdict: "succeeded", started: false, data: { a: 5 }, at_fault: [] });
});

it("reopens a bad end with its first request alone", async () => {
  const handle = await server.create({ timeout: 60 });
  await server.clock.advance(60);
  const { cursor, ...first } = await wait(handle, { start: true });
  expect(first).toMatchObject({ verdict: "pending", started: true });
  expect(await wait(handle, { start: true, cursor, timeout: 0 })).toMatchObject({ verdict: "pending" });
  await server.clock.advance(60);
  expect(await wait(handle, { start: true, cursor })).toMatchObject({ verdict: "timed_out", started: false });
});

it("starts the clock again when a reset holds it during the wait", async () => {
  const handle = await server.create({ start: "manual" });
  const { cursor } = await wait(handle, { start: true });
  const waiting = wait(handle, { start: true, cursor });
  await server.untilParked(1);
  await server.ok("POST", path(handle, "/reset"), { keep_token: true });
  await server.signal(handle);
  expect(await waiting).toMatchObject({ verdict: "succeeded", started: true, handle: { generation: 2 } });
});

it("fails on a failure after the success, with its log, and leaves state and result alone", async () => {
  const handle = await succeeded();
  await fail(handle, "b", { log: "mkfs: no such device\n" });
  const answer = await wait(handle, { start: true, data: true });
  expect(answer).toMatchObject({ verdict: "failed", started: false, handle: { state: "succeeded" } });
  expect(answer.reason).toMatch(/^A failure came after the handle had succeeded: .*b failed: no disk/);
  expect(answer.at_fault).toMatchObject([{ id: "b", log: "mkfs: no such device\n" }]);
  expect(answer).not.toHaveProperty("data");
  expect((await server.api("GET", path(handle, "/result"))).status).toBe(200);
});

it("fails on a failure after a timeout", async () => {
  const handle = await server.create({ timeout: 60 });
  await server.clock.advance(60);
  await fail(handle, "a");
  expect(await wait(handle)).toMatchObject({ verdict: "failed", reason: expect.stringContaining("a failed: no disk") });
});

it("tolerates late failures up to max_failures, unless they take a needed success away", async () => {
  const handle = await succeeded({ max_failures: 2 });
  await fail(handle, "b");
  expect((await wait(handle)).verdict).toBe("succeeded");
  await fail(handle, "a");
  expect(await wait(handle)).toMatchObject({ verdict: "failed", reason: expect.stringMatching(/^Only 0 of 1/) });
});

it("does not succeed on a lower count than the waiter's", async () => {
  const handle = await succeeded();
  expect((await wait(handle, { count: 1 })).verdict).toBe("succeeded");
  expect(await wait(handle, { count: 2 })).toMatchObject({ verdict: "failed" });
});

it("goes by one machine's result", async () => {
  const handle = await succeeded({ max_failures: 1 });
  expect(await wait(handle, { id: "b" })).toMatchObject({ verdict: "pending", signal: null });
  await fail(handle, "b");
  expect(await wait(handle, { id: "b" })).toMatchObject({ verdict: "failed", reason: "b failed: no disk" });
  expect(await wait(handle, { id: "a" })).toMatchObject({ verdict: "succeeded", signal: { data: "a" } });
});

it("hears a verdict that was undone between two requests", async () => {
  const handle = await server.create();
  const { cursor } = await wait(handle);
  await fail(handle, "a");
  await server.ok("DELETE", path(handle));
  await server.signal(await server.create({ name: handle.name }));
  expect(await wait(handle, { cursor, start: true })).toMatchObject({ verdict: "failed", handle: { id: handle.id } });
});

it("is cancelled by a deletion between two requests", async () => {
  const handle = await server.create();
  const { cursor } = await wait(handle);
  await server.ok("DELETE", path(handle));
  expect(await wait(handle, { cursor, start: true })).toMatchObject({ verdict: "cancelled", handle: null });
  expect((await server.api("POST", path(handle, "/wait"), {})).status).toBe(404);
});

it("shows nothing of the handle whose cursor another project sends", async () => {
  const handle = await server.create();
  const { cursor } = await wait(handle);
  await server.signal(handle, { status: "SUCCESS", data: "secret" });
  const { key } = await server.ok("POST", "/v1/keys", { name: "stranger", role: "write", project: "elsewhere" });
  const asked = () => apiAt(server.url, key).ok("POST", path(handle, "/wait"), { cursor, start: true, data: true });
  expect(await asked()).toMatchObject({ verdict: "cancelled", handle: null });
  await server.ok("DELETE", path(handle));
  expect(await asked()).toMatchObject({ verdict: "cancelled", handle: null });
});

it("lets a read key wait, but neither start nor see data and logs", async () => {
  const handle = await server.create();
  await fail(handle, "a", { log: "secret" });
  const reader = apiAt(server.url, (await server.ok("POST", "/v1/keys", { name: "reader", role: "read" })).key);
  const answer = await reader.api("POST", path(handle, "/wait"), {});
  expect(answer.body).toMatchObject({ verdict: "failed", at_fault: [{ id: "a" }] });
  expect(answer.text).not.toContain("secret");
  for (const body of [{ start: true }, { data: true }])
    expect((await reader.api("POST", path(handle, "/wait"), body)).status).toBe(403);
});
