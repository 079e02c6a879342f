// Times handles out when their deadlines come, a batch at a time.
import { isUnavailable } from "../../problems/problem.js";
import type { EngineClient } from "../engine-client.js";
import type { Log } from "../telemetry/log.js";
import { repeat, type Job } from "./repeat.js";

/** No timeout is under a second, so polling this often finds every deadline before it is due, whichever node set it. */
const POLL_MS = 500;
const WHILE_LOCKED_MS = 50;

export function startDeadlines(client: EngineClient, log: Log, onOutage: () => void): Job {
  /** Gives the time until the next round. */
  async function timeOutBatch(): Promise<number> {
    const { ids, untilNextMs } = await client.query("findOverdue", undefined);
    if (ids.length === 0) return Math.min(untilNextMs, POLL_MS);
    await client.timeoutsAllowed;
    const { advanced } = await client.run("advanceHandles", { ids, wait: false });
    return advanced > 0 ? 0 : Math.min(untilNextMs, WHILE_LOCKED_MS);
  }

  return repeat("deadlines", log, () =>
    timeOutBatch().catch((error: unknown) => {
      if (isUnavailable(error)) onOutage();
      throw error;
    }),
  );
}
