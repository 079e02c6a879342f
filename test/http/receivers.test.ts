// What a webhook's receiver can answer, and what the API shows of webhooks.
import { createServer } from "node:net";
import { listen } from "../support/listen.js";
import { useServer } from "../support/server.js";
import { eventually } from "../support/processes.js";

const server = useServer();

let projects = 0;

/** A delivery after its first attempt at a receiver that answers with this status and these headers. */
async function deliveryAfter(...head: string[]) {
  const receiver = createServer((socket) => {
    socket.on("error", () => undefined).once("data", () => socket.end(`HTTP/1.1 ${head.join("\r\n")}\r\n\r\n`));
  });
  const { url } = await listen(receiver);
  const project = `project=p${++projects}`;
  await server.ok("PUT", `/v1/webhooks/a?${project}`, { url });
  await server.signal(await server.ok("POST", `/v1/handles?${project}`));
  const delivery = await eventually(async () =>
    (await server.ok("GET", `/v1/webhooks/a/deliveries?${project}`)).items.find(({ last_error }) => last_error),
  );
  await server.ok("DELETE", `/v1/webhooks/a?${project}`);
  return delivery;
}

it("takes a switch of protocols for a failure", async () => {
  expect(await deliveryAfter("101 Switching Protocols", "Connection: Upgrade", "Upgrade: websocket")).toMatchObject({
    state: "pending",
    last_error: "The receiver answered 101.",
  });
});

it("abandons a delivery at a 410", async () => {
  expect(await deliveryAfter("410 Gone")).toMatchObject({ state: "abandoned", attempts: 1, next_attempt_at: null });
});

it.each([
  ["seconds", () => "1200", 20],
  ["a date", () => new Date(server.clock.now() + 1_800_000).toUTCString(), 30],
  ["over an hour", () => "9".repeat(400), 60],
  ["nonsense", () => "soon", 0],
])("reads a Retry-After of %s", async (_, retryAfter, asked) => {
  const { created_at, next_attempt_at } = await deliveryAfter("503 Busy", `Retry-After: ${retryAfter()}`);
  const minutes = Math.round((Date.parse(next_attempt_at) - Date.parse(created_at)) / 60_000);
  // A pause is made up to a fifth longer at random.
  expect(minutes).toBeGreaterThanOrEqual(asked);
  expect(minutes).toBeLessThanOrEqual(asked * 1.2);
});

it("shows a secret with its webhook, and in no list", async () => {
  const { secret, ...rest } = await server.ok("PUT", "/v1/webhooks/a?project=idle", { url: "http://127.0.0.1/" });
  expect((await server.ok("GET", "/v1/webhooks/a?project=idle")).secret).toBe(secret);
  expect((await server.ok("GET", "/v1/webhooks?project=idle")).items).toEqual([rest]);
});

it("measures a socket's path in bytes", async () => {
  const target = { url: "http://engine/", socket_path: `/${"é".repeat(60)}` };
  expect((await server.api("PUT", "/v1/webhooks/b?project=idle", target)).body.detail).toMatch(/103 bytes/);
});
