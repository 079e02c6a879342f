import { join } from "node:path";
import { Webhook } from "standardwebhooks";
import { eventually, freePort, scratchFolder } from "../support/processes.js";
import { startReceiver } from "../support/receiver.js";
import { startServer, useServer } from "../support/server.js";

const server = useServer();

let projects = 0;
let project: string;
beforeEach(() => void (project = `project=p${++projects}`));

const create = (settings = {}) => server.ok("POST", `/v1/handles?${project}`, settings);
const deliveries = async (name: string) =>
  (await server.ok("GET", `/v1/webhooks/${name}/deliveries?limit=1000&${project}`)).items;

async function register(name: string, more = {}) {
  const port = await freePort();
  const { secret } = await server.ok("PUT", `/v1/webhooks/${name}?${project}`, {
    url: `http://127.0.0.1:${port}/hook`,
    ...more,
  });
  return { port, verify: ({ body, headers }) => new Webhook(secret).verify(body, headers) };
}

it("tells of each way to end, and of refusals with a good token, with no token or data", async () => {
  const { port, verify } = await register("all");
  const { requests } = await startReceiver(port);
  const [good, bad, gone] = [
    await create({ name: "good" }),
    await create({ name: "bad" }),
    await create({ name: "gone" }),
  ];
  await create({ name: "slow", timeout: 60 });
  await server.signal(await server.create());
  await server.signal({ ...good, token: "stranger" });
  await server.signal(good, '{"data": "s3cret",}');
  await server.signal(good, { status: "SUCCESS", data: "s3cret" });
  await server.signal(bad, { status: "FAILURE", reason: `Zoë: ${bad.signal_url}`, log: "s3cret" });
  await server.ok("DELETE", `/v1/handles/${gone.name}?${project}`);
  server.clock.advance(60);

  await eventually(() => requests.length >= 5);
  expect(Object.fromEntries(requests.map(verify).map(({ type, data }) => [type, data]))).toMatchObject({
    "signal.rejected": { handle: "good", code: "invalid_json", cause: "trailing_comma" },
    "handle.succeeded": { name: "good", received: 1 },
    "handle.failed": { name: "bad", reason: expect.stringContaining("Zoë") },
    "handle.cancelled": { name: "gone" },
    "handle.timed_out": { name: "slow", reason: expect.stringMatching(/^0 of 1 received/) },
  });
  expect(await deliveries("all")).toHaveLength(5);
  expect(requests.map(({ body }) => body).join()).not.toMatch(/s3cret|eyJ/);
});

it("follows no redirect, and retries under the same id", async () => {
  const { port } = await register("moved");
  const { requests } = await startReceiver(port, (nth) => (nth === 1 ? 307 : 200));
  await server.signal(await create());
  await eventually(async () => (await deliveries("moved"))[0].last_error);
  server.clock.advance(5);
  const delivery = await eventually(async () => (await deliveries("moved")).find(({ state }) => state === "delivered"));
  expect(delivery).toMatchObject({
    attempts: 2,
    last_error: "The receiver answered 307. Redirects are not followed.",
    next_attempt_at: null,
  });
  expect(requests).toMatchObject(Array(2).fill({ url: "/hook", headers: { "webhook-id": delivery.id } }));
});

it("serves one receiver while another hangs", async () => {
  await startReceiver((await register("hanging")).port, () => undefined);
  const { requests } = await startReceiver((await register("alive")).port);
  await Promise.all(Array.from({ length: 60 }, async () => server.signal(await create())));
  await eventually(() => requests.length === 60);
  expect((await deliveries("hanging")).filter(({ attempts }) => attempts === 0).length).toBeGreaterThan(0);
  await server.ok("DELETE", `/v1/webhooks/hanging?${project}`);
});

it("goes on with other deliveries while one answer is slow", async () => {
  const { requests } = await startReceiver((await register("uneven")).port, (nth) => (nth === 1 ? undefined : 204));
  await server.signal(await create());
  await eventually(() => requests.length === 1);
  await Promise.all(Array.from({ length: 20 }, async () => server.signal(await create())));
  const undelivered = await eventually(async () => {
    const left = (await deliveries("uneven")).filter(({ state }) => state !== "delivered");
    return left.length <= 1 && left;
  });
  expect(undelivered).toMatchObject([{ attempts: 1, last_error: null }]);
  await server.ok("DELETE", `/v1/webhooks/uneven?${project}`);
});

describe("a receiver that is overloaded", () => {
  /** The clock stands still, so that a pause ends only when the test says so. */
  async function pauseWith(status: number, headers: Record<string, string>) {
    const own = await startServer();
    own.clock.freeze();
    const busy = await startReceiver(0, (nth) => (nth === 1 ? status : 204), headers);
    const other = await startReceiver();
    await own.ok("PUT", "/v1/webhooks/busy", { url: busy.url });
    await own.ok("PUT", "/v1/webhooks/other", { url: other.url });
    await own.signal(await own.create());
    await eventually(() => own.logged("webhook_failed").length === 1);
    await own.signal(await own.create());
    await eventually(() => other.requests.length === 2);
    const [next] = (await own.ok("GET", "/v1/webhooks/busy/deliveries")).items;
    expect(next.attempts).toBe(0);
    return { own, busy, pauseSeconds: (Date.parse(next.next_attempt_at) - own.clock.now()) / 1000 };
  }

  it.each([
    [429, {}, 1],
    [502, {}, 1],
    [504, {}, 1],
    [503, { "retry-after": "100" }, 100],
  ])("pauses its whole webhook with %i %j, and no other", async (status, headers, seconds) => {
    const { own, busy, pauseSeconds } = await pauseWith(status, headers);
    expect(pauseSeconds).toBeGreaterThanOrEqual(seconds);
    expect(pauseSeconds).toBeLessThanOrEqual(1.2 * seconds);
    own.clock.advance(pauseSeconds + 2);
    await eventually(() => busy.requests.length === 3);
    await own.stop();
  });

  it("is sent to again at once when its webhook is put", async () => {
    const { own, busy } = await pauseWith(429, { "retry-after": "3600" });
    await own.ok("PUT", "/v1/webhooks/busy", { url: busy.url });
    await eventually(() => busy.requests.length === 2);
    await own.stop();
  });
});

it("delivers over a unix socket, and only the events that were asked for", async () => {
  const path = join(scratchFolder(), "hook.sock");
  const { requests } = await startReceiver({ path });
  const { verify } = await register("local", {
    url: "http://engine/done",
    socket_path: path,
    events: ["handle.failed"],
  });
  await server.signal(await create());
  await server.signal(await create(), "FAILURE");
  expect(verify(await eventually(() => requests[0])).type).toBe("handle.failed");
  expect(requests).toMatchObject([{ url: "/done", headers: { host: "engine" } }]);
  expect(await deliveries("local")).toHaveLength(1);
});

it("keeps a handle's newest 100 refusals in the queue, and its settlement", async () => {
  await register("flooded", { socket_path: join(scratchFolder(), "nobody.sock") });
  const handle = await create();
  await server.signal(handle);
  await Promise.all(Array.from({ length: 150 }, () => server.signal(handle, "{")));
  expect((await deliveries("flooded")).map(({ event }) => event)).toEqual([
    ...Array(100).fill("signal.rejected"),
    "handle.succeeded",
  ]);
});

describe("a test message", () => {
  const sendTest = (name: string) => server.ok("POST", `/v1/webhooks/${name}/test?${project}`);

  it("is signed, goes whatever the events, and names no handle or state", async () => {
    const { port, verify } = await register("tried", { events: ["handle.failed"] });
    const { requests } = await startReceiver(port);
    expect(await sendTest("tried")).toEqual({ delivered: true, error: null, seconds: expect.any(Number) });
    await sendTest("tried");
    expect(verify(requests[0])).toEqual({
      type: "webhook.test",
      timestamp: expect.any(String),
      data: { webhook: "tried", project: `p${projects}` },
    });
    // A receiver drops a message whose id it has seen.
    expect(requests[1].headers["webhook-id"]).not.toBe(requests[0].headers["webhook-id"]);
  });

  it("tells why it failed, follows no redirect, and is never queued", async () => {
    const { port } = await register("failing");
    expect(await sendTest("failing")).toMatchObject({
      delivered: false,
      error: expect.stringContaining("ECONNREFUSED"),
    });
    const { requests } = await startReceiver(port, () => 307);
    expect((await sendTest("failing")).error).toBe("The receiver answered 307. Redirects are not followed.");
    expect(requests).toHaveLength(1);
    expect(await deliveries("failing")).toEqual([]);
  });

  it("goes through the webhook's socket, and needs a webhook of this project", async () => {
    const path = join(scratchFolder(), "hook.sock");
    await startReceiver({ path });
    await register("socket", { socket_path: path });
    expect((await sendTest("socket")).delivered).toBe(true);
    expect((await server.api("POST", "/v1/webhooks/socket/test")).status).toBe(404);
  });
});

it("keeps the secret when a webhook changes, and refuses a bad one", async () => {
  const path = `/v1/webhooks/kept?${project}`;
  const { secret } = await server.ok("PUT", path, { url: "http://127.0.0.1/a" });
  expect(await server.ok("PUT", path, { url: "http://127.0.0.1/b" })).toMatchObject({
    secret,
    url: "http://127.0.0.1/b",
  });
  for (const bad of [
    {},
    { url: "file:///etc" },
    { url: "http://a/", events: ["done"] },
    { url: "http://a/", socket_path: "relative" },
  ]) {
    expect((await server.api("PUT", path, bad)).status).toBe(400);
  }
  expect((await server.ok("GET", `/v1/webhooks?${project}`)).items).toMatchObject([{ name: "kept" }]);
  expect(await server.ok("DELETE", path)).toEqual({ deleted: true });
  expect((await server.api("GET", path)).status).toBe(404);
});
