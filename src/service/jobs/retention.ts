// Runs retention in the background: a batch at a time, with a pause after each.
import { unwrap } from "../../threads/rpc.js";
import type { EngineClient } from "../engine-client.js";
import type { Log } from "../telemetry/log.js";
import { repeat, type Job } from "./repeat.js";

const BETWEEN_BATCHES_MS = 5;
const OFTEN_MS = 1000;
/** To find where a limit ends, a query reads an index as far as that. */
const SELDOM_MS = 10_000;
const DELIVERIES_MS = 60_000;

/** Does one batch. Gives a number above 0 if more may be waiting. */
type Sweep = () => Promise<number>;

function listSweeps(client: EngineClient, keepRejectionsMs: number): (readonly [everyMs: number, Sweep])[] {
  async function finishTasks() {
    const ids = await client.query("findUnfinished", undefined);
    if (ids.length === 0) return 0;
    await client.timeoutsAllowed;
    return (await client.run("advanceHandles", { ids, wait: false })).advanced;
  }

  async function deleteSurplusRows() {
    let deleted = 0;
    for (const surplus of await client.query("findSurplusRows", undefined))
      deleted += await client.run("deleteSurplusRows", surplus);
    return deleted;
  }

  async function deleteSurplusDeliveries() {
    const ids = await client.query("findSurplusDeliveries", undefined);
    if (ids.length > 0) await client.run("deleteDeliveries", { ids });
    return ids.length;
  }

  return [
    [OFTEN_MS, () => client.run("compactHandleCounts", undefined)],
    [OFTEN_MS, finishTasks],
    [OFTEN_MS, () => client.run("deleteExpiredHandles", undefined)],
    [OFTEN_MS, () => client.run("deleteExpiredOutput", undefined)],
    [OFTEN_MS, () => client.run("deleteOldSnapshots", undefined)],
    [OFTEN_MS, () => client.run("purgeDeletedHandles", undefined)],
    [OFTEN_MS, () => client.engine.reclaimSpace().then((outcome) => (unwrap(outcome), 0))],
    [SELDOM_MS, () => client.run("deleteOldRejections", { keepMs: keepRejectionsMs })],
    [SELDOM_MS, () => client.run("deleteOldNames", undefined)],
    [SELDOM_MS, deleteSurplusRows],
    [DELIVERIES_MS, deleteSurplusDeliveries],
  ];
}

/** The sweep that has been due for longest goes next, so none starves another, not even one that keeps failing. */
export function startRetention(client: EngineClient, log: Log, keepRejectionsMs: number): Job {
  const sweeps = listSweeps(client, keepRejectionsMs).map(([everyMs, run]) => ({ everyMs, run, dueMs: 0 }));
  const findNext = () => sweeps.reduce((first, sweep) => (sweep.dueMs < first.dueMs ? sweep : first));
  return repeat("retention", log, async () => {
    const sweep = findNext();
    sweep.dueMs = performance.now() + sweep.everyMs;
    if ((await sweep.run()) > 0) sweep.dueMs = performance.now();
    return Math.max(findNext().dueMs - performance.now(), BETWEEN_BATCHES_MS);
  });
}
