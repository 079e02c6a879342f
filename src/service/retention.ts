// Runs retention in the background: a batch at a time, with a pause after each in which signals have their turn.
import { foldCensus } from "../store/census.js";
import type { Database } from "../store/database.js";
import { trimDeliveries } from "../store/delivery-caps.js";
import {
  deleteExpiredHandles,
  deleteOldNames,
  deleteOldRejections,
  deleteOldSnapshots,
  deletePastCap,
  deleteRemains,
  overallCaps,
  uptimeCaps,
} from "../store/retention.js";
import type { Log } from "./log.js";
import { repeat, type Job } from "./repeat.js";

const BETWEEN_BATCHES_MS = 10;
const LOOK_EVERY_MS = 1000;
/** Finding where a cap ends reads an index as far as that. */
const CAPS_LOOK_EVERY_MS = 10_000;
const DELIVERIES_LOOK_EVERY_MS = 60_000;
const UPTIME_LOOK_EVERY_MS = 600_000;

interface Sweep {
  /** Does one batch, and says whether more may be waiting. */
  readonly batch: () => Promise<boolean>;
  readonly everyMs: number;
  /** By performance.now(). */
  dueMs: number;
}

const deleting = (everyMs: number, batch: () => Promise<number>): Sweep => ({
  batch: async () => (await batch()) > 0,
  everyMs,
  dueMs: 0,
});

/** The sweep that has been due for longest goes next, so none starves another, not even one that keeps failing. */
export function startRetention(database: Database, log: Log, keepRejectionsMs: number): Job {
  const sweeps: Sweep[] = [
    // A busy server always has more to fold, so this one is not hurried.
    { batch: () => foldCensus(database).then(() => false), everyMs: LOOK_EVERY_MS, dueMs: 0 },
    deleting(LOOK_EVERY_MS, () => deleteExpiredHandles(database)),
    deleting(LOOK_EVERY_MS, () => deleteOldSnapshots(database)),
    deleting(LOOK_EVERY_MS, () => deleteRemains(database)),
    deleting(CAPS_LOOK_EVERY_MS, () => deleteOldRejections(database, keepRejectionsMs)),
    deleting(CAPS_LOOK_EVERY_MS, () => deleteOldNames(database)),
    ...Object.values(overallCaps).map((cap) => deleting(CAPS_LOOK_EVERY_MS, () => deletePastCap(database, cap))),
    ...uptimeCaps.map((cap) => deleting(UPTIME_LOOK_EVERY_MS, () => deletePastCap(database, cap))),
    { batch: () => trimDeliveries(database), everyMs: DELIVERIES_LOOK_EVERY_MS, dueMs: 0 },
  ];
  const next = () => sweeps.reduce((first, sweep) => (sweep.dueMs < first.dueMs ? sweep : first));
  return repeat("retention", log, async () => {
    const sweep = next();
    sweep.dueMs = performance.now() + sweep.everyMs;
    if (await sweep.batch()) sweep.dueMs = performance.now();
    return Math.max(next().dueMs - performance.now(), BETWEEN_BATCHES_MS);
  });
}
