import { setTimeout as sleep } from "node:timers/promises";
import { isUnavailable } from "../../problems/problem.js";
import { logFault, type Log } from "../telemetry/log.js";

const AFTER_FAULT_MS = 1000;

export interface Job {
  /** Resolves when the round that is under way has ended. */
  stop(): Promise<void>;
}

/** Runs `round` now, and again after as many milliseconds as it gives. No fault ends it, and an outage is logged once. */
export function repeat(job: string, log: Log, round: () => Promise<number>): Job {
  const stopping = new AbortController();
  let wasUnavailable = false;

  async function attempt(): Promise<number> {
    try {
      const pauseMs = await round();
      wasUnavailable = false;
      return pauseMs;
    } catch (error) {
      if (!isUnavailable(error)) logFault(log, error, { job });
      else if (!wasUnavailable) log.warn({ event: "storage_unavailable", job, detail: error.message });
      wasUnavailable = isUnavailable(error);
      return AFTER_FAULT_MS;
    }
  }

  const ended = (async () => {
    while (!stopping.signal.aborted)
      await sleep(await attempt(), undefined, { signal: stopping.signal }).catch(() => undefined);
  })();

  return {
    stop() {
      stopping.abort();
      return ended;
    },
  };
}
