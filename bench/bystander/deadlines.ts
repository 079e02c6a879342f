// Heavy work that the server begins by itself when many handles come due.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { defer } from "../cleanup.js";
import { requireEqual } from "../failures.js";
import { checkTimeouts, DEADLINES, seedDeadlines, waitForTimeouts } from "../scenarios/deadlines.js";
import type { HeavyWork } from "./work.js";

const WEBHOOKS = 6;

export const deadlines: HeavyWork = {
  title: "10,000 deadlines at once",
  async prepare(server) {
    const dueMs = await seedDeadlines(server);
    return {
      dueMs,
      async run() {
        await waitForTimeouts(server, dueMs);
        return { check: () => checkTimeouts(server) };
      },
    };
  },
};

/** `heard` has each pair of a webhook's path and a handle whose timeout was delivered to it. */
async function startReceiver(): Promise<{ url: string; heard: Set<string> }> {
  const heard = new Set<string>();
  const receiver = createServer((request, response) => {
    void text(request).then((body) => {
      const { type, data } = JSON.parse(body) as { type: string; data: { name: string } };
      if (type === "handle.timed_out") heard.add(`${String(request.url)} ${data.name}`);
      response.end();
    });
  });
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  defer(() => receiver.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`, heard };
}

export const webhooks: HeavyWork = {
  title: "10,000 deadlines at once, with six webhooks",
  async prepare(server) {
    const { url, heard } = await startReceiver();
    for (let number = 0; number < WEBHOOKS; number++)
      await server.call("PUT", `/v1/webhooks/hook-${number}`, { url: `${url}/${number}` });
    const dueMs = await seedDeadlines(server);
    return {
      dueMs,
      async run() {
        await waitForTimeouts(server, dueMs);
        const timesMs = { "recording the timeouts": Date.now() - dueMs };
        await server.waitUntil(() => Promise.resolve(heard.size >= WEBHOOKS * DEADLINES), 50);
        return {
          timesMs,
          async check() {
            await checkTimeouts(server);
            requireEqual("The timeouts that were delivered", heard.size, WEBHOOKS * DEADLINES);
          },
        };
      },
    };
  },
};
