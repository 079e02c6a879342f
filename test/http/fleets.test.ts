import { useServer } from "../support/server.js";

const server = useServer();

const bind = ({ name }, id: string) => server.ok("PUT", `/v1/handles/${name}/tokens/${id}`);
const codes = ({ body }) => body.notes.map(({ code }) => code);

/** Gives a handle once its timeout has passed. */
async function runOut(handle) {
  server.clock.advance(handle.timeout);
  return server.read(handle);
}

it("explains a timeout: who is missing, what was last heard, and what was refused", async () => {
  const handle = await server.create({ expect: ["web-1", "web-2", "web-3"], timeout: 30 });
  await server.signal(handle, { id: "web-1", status: "SUCCESS" });
  await server.signal(handle, { id: "web-2", status: "PROGRESS", reason: "installing nginx" });
  await server.signal(handle, "{id: web-3, status: SUCCESS}");
  const { state, missing, reason } = await runOut(handle);
  expect({ state, missing }).toEqual({ state: "timed_out", missing: ["web-2", "web-3"] });
  expect(reason).toMatch(
    /^1 of 3 received; missing web-2, web-3; last progress "installing nginx" from web-2, \d+s before the deadline; 1 signal refused for invalid_json \(quotes_stripped\)/,
  );
});

it.each([
  ["{status: SUCCESS}", true],
  [`'{"status": "SUCCESS"}'`, true],
  [{ status: "a. b" }, true],
  [
    Object.fromEntries(["state", "result", "message", "output", "name"].map((name) => [name.padEnd(60, "-"), 1])),
    false,
  ],
])("never cuts a refusal's detail in mid-sentence, for %j", async (body, fits) => {
  const handle = await server.create();
  const { detail, title } = (await server.signal(handle, body)).body;
  const { reason } = await server.read(handle);
  expect(reason.slice(reason.indexOf(": ") + 2)).toBe(fits ? detail.slice(0, -1) : title);
});

it("does not fail on an operator's slip, even with fail_on_malformed", async () => {
  const handle = await server.create({ expect: ["web-1"], fail_on_malformed: true });
  expect((await server.api("POST", `/v1/handles/${handle.name}/signals`, { id: "wbe-1" })).status).toBe(403);
  expect(await server.read(handle)).toMatchObject({ state: "pending", rejections: 1 });
});

it("says when nothing ever reached a handle", async () => {
  const handle = await server.create({ timeout: 30 });
  expect((await runOut(handle)).reason).toMatch(/^0 of 1 received; nothing ever reached this handle/);
});

it("says when machines seem to share an id", async () => {
  const handle = await server.create({ count: 2, timeout: 30 });
  await server.signal(handle, { id: "localhost", status: "SUCCESS", data: "10.0.0.5" });
  expect(codes(await server.signal(handle, { id: "localhost", status: "SUCCESS", data: "10.0.0.6" }))).toEqual([
    "id_shared",
  ]);
  expect((await runOut(handle)).reason).toContain("several senders seem to share the id localhost");
});

it("tolerates max_failures, and fails on the next with every reason", async () => {
  const handle = await server.create({ count: 5, max_failures: 1 });
  expect((await server.signal(handle, { id: "a", exit_code: 1, reason: "no disk" })).body.state).toBe("pending");
  expect((await server.signal(handle, { id: "b", exit_code: 2, reason: "no net" })).body.state).toBe("failed");
  expect((await server.read(handle)).reason).toBe("a failed: no disk; b failed: no net; 0 of 5 received");
});

it("fails as soon as too few expected machines are left", async () => {
  const handle = await server.create({ expect: ["a", "b"], max_failures: 5 });
  await server.signal(handle, { id: "a", status: "FAILURE" });
  expect(await server.read(handle)).toMatchObject({
    state: "failed",
    reason: expect.stringContaining("too few expected ids"),
  });
});

it("times out after silence, once a first signal has come", async () => {
  const handle = await server.create({ idle_timeout: 60 });
  server.clock.advance(90);
  expect((await server.read(handle)).state).toBe("pending");
  await server.signal(handle, { status: "PROGRESS" });
  server.clock.advance(60);
  expect(await server.read(handle, "/wait")).toMatchObject({
    state: "timed_out",
    reason: expect.stringContaining("the idle timeout"),
  });
});

it("fails on a malformed signal when asked to, but never for a stranger's", async () => {
  const handle = await server.create({ fail_on_malformed: true });
  await server.signal({ ...handle, token: "guess" }, "{broken");
  expect((await server.read(handle)).state).toBe("pending");
  await server.signal(handle, "{broken");
  expect(await server.read(handle)).toMatchObject({
    state: "failed",
    reason: expect.stringContaining("invalid_json"),
  });
});

it("lets a bound token signal as its id alone, until that is forgotten", async () => {
  const handle = await server.create({ expect: ["Web-1", "web-2"] });
  const bound = await bind(handle, "web-1");
  expect(await bind(handle, "WEB-1")).toEqual({ ...bound, id: "Web-1" });
  expect(await server.signal(bound, { id: "web-2" })).toMatchObject({ status: 403, body: { code: "unexpected_id" } });
  expect((await server.signal(bound)).body).toMatchObject({ counted: true, id: "Web-1" });
  await server.ok("DELETE", `/v1/handles/${handle.name}/signals/web-1`);
  expect((await server.signal(bound)).body.code).toBe("token_revoked");
  expect((await bind(handle, "web-1")).token).not.toBe(bound.token);
  expect((await server.api("PUT", `/v1/handles/${handle.name}/tokens/web-9`)).status).toBe(403);
});

it("keeps a bounded timeline however often progress comes, and loses no result to it", async () => {
  const handle = await server.create({ count: 2 });
  await server.signal(handle, { id: "done" });
  for (let round = 0; round < 26; round++) {
    await Promise.all(Array.from({ length: 50 }, () => server.signal(handle, { id: "busy", status: "PROGRESS" })));
  }
  const first = await server.read(handle, "/events?limit=1000");
  const second = await server.read(handle, `/events?limit=1000&cursor=${first.next}`);
  expect(first.items.slice(0, 2).map(({ type }) => type)).toEqual(["created", "signal"]);
  expect(second.items.length).toBeLessThanOrEqual(102);
  expect((await server.read(handle, "/signals")).items).toHaveLength(2);
});

it("returns data as it was sent, under any id", async () => {
  const handle = await server.create({ count: 9 });
  await server.signal(handle, '{"id":"__proto__","data":{"n":12345678901234567890.10,"s":"\\u0000\\ud800"}}');
  for (const below of ["/data", "/signals", "/wait?id=__proto__"]) {
    expect((await server.api("GET", `/v1/handles/${handle.name}${below}`)).text).toContain(
      '{"n":12345678901234567890.10,"s":"\\u0000\\ud800"}',
    );
  }
  expect(Object.keys(await server.read(handle, "/data"))).toEqual(["__proto__"]);
});

it("refuses data past a handle's 64 MiB, and still takes a failure", async () => {
  const handle = await server.create({ count: 100 });
  const data = "x".repeat(1024 * 1024 - 100);
  for (let number = 0; number < 64; number++)
    expect((await server.signal(handle, { status: "SUCCESS", data })).status).toBe(200);
  expect(await server.signal(handle, { status: "SUCCESS", data })).toMatchObject({
    status: 409,
    body: { code: "handle_full" },
  });
  const failure = await server.signal(handle, { status: "FAILURE", data });
  expect([failure.body.state, codes(failure)]).toEqual(["failed", ["handle_full"]]);
});
