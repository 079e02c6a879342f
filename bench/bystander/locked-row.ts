// Heavy work that only waits: another program holds a handle's row, while that handle is signalled and changed.
import { setTimeout as sleep } from "node:timers/promises";
import { connectPostgres } from "../database.js";
import { requireEqual } from "../failures.js";
import { makeFreshId } from "../load.js";
import { prepareSignals, requireOk } from "../wire.js";
import type { HeavyWork } from "./work.js";

const LOCK_MS = 7000;
/** So many signals, and as many changes, are spread over that time. They outnumber a pool's connections. */
const WRITES = 14;

export const lockedRow: HeavyWork = {
  title: "another handle's row is locked for 7 s",
  postgresOnly: true,
  async prepare(server) {
    const makeSignal = prepareSignals(await server.createOne({ name: "locked", count: 100 }), true);
    const change = server.formatRequest("PATCH", "/v1/handles/locked", JSON.stringify({ max_failures: 1 }));
    const holder = await connectPostgres(server.database.url ?? "");
    const send = async (request: string) => ({
      request,
      reply: await server.connect().ask(request),
      atMs: performance.now(),
    });
    return {
      async run() {
        await holder.query("BEGIN; SELECT 1 FROM handles WHERE name = 'locked' FOR UPDATE");
        const sending = [];
        for (let write = 0; write < WRITES; write++) {
          sending.push(send(makeSignal(makeFreshId())), send(change));
          await sleep(LOCK_MS / WRITES);
        }
        const releasedMs = performance.now();
        await holder.query("ROLLBACK");
        const answers = await Promise.all(sending);
        return {
          // A write that waited too long for the lock is answered 503, and its sender tries again.
          async check() {
            for (const { request, reply, atMs } of answers) {
              if (reply.status === 200 && atMs < releasedMs) throw new Error("A write got past the lock.");
              requireOk(reply.status === 503 ? (await send(request)).reply : reply);
            }
            const { received, max_failures } = await server.show("locked");
            requireEqual("The locked handle's signals and max_failures", [received, max_failures], [WRITES, 1]);
          },
        };
      },
    };
  },
};
