import { Webhook } from "standardwebhooks";
import { eventually, freePort } from "../support/processes.js";
import { startReceiver } from "../support/receiver.js";
import { spawnServer } from "../support/server.js";

/** A server that has one delivery to make to `port`. */
async function serverOwing(port: number) {
  const server = await spawnServer();
  const { secret } = await server.ok("PUT", "/v1/webhooks/hook", { url: `http://127.0.0.1:${port}/hook` });
  const handle = await server.create();
  await server.signal(handle);
  const delivery = async () => (await server.ok("GET", "/v1/webhooks/hook/deliveries")).items[0];
  return { server, secret, handle, delivery };
}

it.concurrent("delivers after a restart what a receiver missed while the server was killed", async () => {
  const port = await freePort();
  const { server, secret, handle, delivery } = await serverOwing(port);
  await eventually(async () => (await delivery()).last_error?.includes("ECONNREFUSED"));
  await server.stop("SIGKILL");
  const { requests } = await startReceiver(port);
  await server.launch();
  const { body, headers } = await eventually(() => requests[0]);
  expect(new Webhook(secret).verify(body, headers)).toMatchObject({
    type: "handle.succeeded",
    data: { id: handle.id },
  });
  await eventually(async () => (await delivery()).state === "delivered");
});

it.concurrent("gives up the wait for a receiver that hangs", async () => {
  const { port } = await startReceiver(0, () => undefined);
  const { delivery } = await serverOwing(port);
  expect(await eventually(async () => (await delivery()).last_error)).toBe("No answer within 15 s.");
});
