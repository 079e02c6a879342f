// Times in which a signal could be lost without a trace on its handle, and what a timeout says of them.
import { formatDuration } from "../text/time.js";
import type { Handle } from "./handle.js";

/** The causes are stored, so their names are part of the data format. */
const WORDS = {
  no_server: "no server was up",
  storage: "storage was down or full",
  behind: "the server was behind with storing signals",
  busy: "the handle was locked or behind with its signals",
  connections: "the server had no room for more connections",
  fault: "the server failed to store signals",
};

/** A node that starts announces this in place of a handle's id, so that the other nodes answer at once. */
export const NEW_RUN = "new-run";

/**
 * A server that was "slow" may have heard beats late, and one that was "deaf" has turned them away. It lost no signal
 * by either, so no timeout tells of them.
 */
export type OutageCause = keyof typeof WORDS | "slow" | "deaf";

/** A node that has not run for this long was paused, or starved. */
export const PAUSED_MS = 1000;

export interface Outage {
  readonly cause: OutageCause;
  readonly fromMs: number;
  readonly toMs: number;
}

/** Since when machines have been able to signal: a held clock starts later than that, and a reopening later still. */
export function getRoundStartMs({ tally, createdMs }: Handle): number {
  return tally.resetMs ?? createdMs;
}

/** Counts once what several nodes saw. */
function sumOutagesMs(outages: readonly Outage[], fromMs: number, toMs: number): number {
  let total = 0;
  let countedToMs = fromMs;
  for (const outage of outages.toSorted((a, b) => a.fromMs - b.fromMs)) {
    const endMs = Math.min(outage.toMs, toMs);
    total += Math.max(0, endMs - Math.max(outage.fromMs, countedToMs));
    countedToMs = Math.max(countedToMs, endMs);
  }
  return total;
}

/** Such as "no server was up for about 40s". Undefined when there was no outage between the two times. */
export function describeOutages(outages: readonly Outage[], fromMs: number, toMs: number): string | undefined {
  const within = outages.filter((outage) => outage.toMs >= fromMs && outage.fromMs < toMs);
  const parts = Object.entries(WORDS).flatMap(([cause, words]) => {
    const ofCause = within.filter((outage) => outage.cause === cause);
    if (ofCause.length === 0) return [];
    const ms = sumOutagesMs(ofCause, fromMs, toMs);
    return `${words} for ${ms < 1000 ? "a moment" : `about ${formatDuration(ms / 1000)}`}`;
  });
  return parts.length === 0 ? undefined : parts.join(" and ");
}
