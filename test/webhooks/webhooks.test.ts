import { join } from "node:path";
import { Webhook } from "standardwebhooks";
import { eventually, freePort, scratchFolder } from "../support/processes.js";
import { startReceiver } from "../support/receiver.js";
import { useServer } from "../support/server.js";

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
