import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { useServer } from "../support/server.js";
import { eventually, freePort, onFinish, scratchFolder } from "../support/processes.js";

/** `answer` gives the status for the nth request, or nothing to leave it hanging. */
async function startReceiver(where: object, answer: (nth: number) => number | undefined = () => 204) {
  const requests = [];
  const receiver = createServer(async (request, response) => {
    const status = answer(requests.push({ url: request.url, headers: request.headers, body: await text(request) }));
    if (status !== undefined) response.writeHead(status, { location: "/elsewhere" }).end();
  });
  await once(receiver.listen(where), "listening");
  onFinish(() => receiver.close().closeAllConnections());
  return requests;
}

const server = useServer();

let projects = 0;
let project: string;
beforeEach(() => void (project = `project=p${++projects}`));

const create = (settings = {}) => server.ok("POST", `/v1/handles?${project}`, settings);
const deliveries = async (name: string) =>
  (await server.ok("GET", `/v1/webhooks/${name}/deliveries?limit=1000&${project}`)).items;

async function register(name: string, more = {}) {
  const where = { host: "127.0.0.1", port: await freePort() };
  const { secret } = await server.ok("PUT", `/v1/webhooks/${name}?${project}`, {
    url: `http://127.0.0.1:${where.port}/hook`,
    ...more,
  });
  return { where, verify: ({ body, headers }) => new Webhook(secret).verify(body, headers) };
}

it("tells of each way to end, and of refusals with a good token, with no token or data", async () => {
  const { where, verify } = await register("all");
  const requests = await startReceiver(where);
  const [good, bad, gone] = [
    await create({ name: "good" }),
    await create({ name: "bad" }),
    await create({ name: "gone" }),
  ];
  await create({ name: "slow", timeout: 1 });
  await server.signal(await server.create());
  await server.signal({ ...good, token: "stranger" });
  await server.signal(good, '{"data": "s3cret",}');
  await server.signal(good, { data: "s3cret" });
  await server.signal(bad, { status: "FAILURE", reason: `Zoë: ${bad.signal_url}`, log: "s3cret" });
  await server.ok("DELETE", `/v1/handles/${gone.name}?${project}`);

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

it("delivers after a restart what a receiver missed while the server was killed", async () => {
  const { where, verify } = await register("down");
  const handle = await create();
  await server.signal(handle);
  await eventually(async () => (await deliveries("down"))[0].last_error?.includes("ECONNREFUSED"));
  await server.stop("SIGKILL");
  const requests = await startReceiver(where);
  await server.launch();
  expect(verify(await eventually(() => requests[0]))).toMatchObject({
    type: "handle.succeeded",
    data: { id: handle.id },
  });
  await eventually(async () => (await deliveries("down"))[0].state === "delivered");
});

it("follows no redirect, and retries under the same id", async () => {
  const { where } = await register("moved");
  const requests = await startReceiver(where, (nth) => (nth === 1 ? 307 : 200));
  await server.signal(await create());
  const delivery = await eventually(async () => (await deliveries("moved")).find(({ state }) => state === "delivered"));
  expect(delivery).toMatchObject({
    attempts: 2,
    last_error: "The receiver answered 307. Redirects are not followed.",
    next_attempt_at: null,
  });
  expect(requests).toMatchObject(Array(2).fill({ url: "/hook", headers: { "webhook-id": delivery.id } }));
});

it("serves one receiver while another hangs, and gives up the wait for that one", async () => {
  await startReceiver((await register("hanging")).where, () => undefined);
  const requests = await startReceiver((await register("alive")).where);
  await Promise.all(Array.from({ length: 60 }, async () => server.signal(await create())));
  await eventually(() => requests.length === 60);
  expect((await deliveries("hanging")).filter(({ attempts }) => attempts === 0).length).toBeGreaterThan(0);
  await eventually(async () =>
    (await deliveries("hanging")).some(({ last_error }) => last_error === "No answer within 10 s."),
  );
  await server.ok("DELETE", `/v1/webhooks/hanging?${project}`);
});

it("delivers over a unix socket, and only the events that were asked for", async () => {
  const path = join(scratchFolder(), "hook.sock");
  const requests = await startReceiver({ path });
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
