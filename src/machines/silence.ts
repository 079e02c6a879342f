// How often a machine is to beat, and when its silence makes it lost.
import { hasResult, type Machine } from "./machine.js";

export const USUAL_PACE_SECONDS = 10;
const SLOWEST_PACE_SECONDS = 120;
/** Without `lost_after`, a machine is shown as lost after this long, and the wait goes on. */
const DEFAULT_LOST_AFTER_SECONDS = 60;
const REBOOT_SECONDS = 300;
/** A machine is lost only when it has missed this many beats. */
const PACES_OF_SILENCE = 3;
/** When the server is back from an outage, each machine has at least this many paces to find it. */
const PACES_AFTER_OUTAGE = 2;
/** Machines are lost at multiples of this, so that a fleet that dies together takes few transactions. */
const STEP_MS = 250;

/** While machines beat, each node of a cluster shows a sign of life about once a second. */
const NODE_STALLED_MS = 1500;
/** By then a load balancer has taken a stalled node out. */
export const LONGEST_FAILOVER_MS = 30_000;

/** What a machine's silence is judged by. */
export interface SilenceRules {
  readonly lostAfterSeconds: number | null;
  /** The handle's last start or reopening. */
  readonly openedMs: number | undefined;
}

/** A time in which a beat might not have been heard. */
export interface ListeningGap {
  readonly fromMs: number;
  readonly toMs: number;
  /** Beats were turned away, and not only late. */
  readonly isOutage: boolean;
}

/** `slowdown` is above 1 while the server has more beats than it can take. */
export function computePaceSeconds(lostAfterSeconds: number | null, slowdown: number): number {
  const wanted = Math.min(USUAL_PACE_SECONDS, (lostAfterSeconds ?? Infinity) / PACES_OF_SILENCE);
  const seconds = Math.min(wanted * slowdown, SLOWEST_PACE_SECONDS);
  // Not every machine's `sleep` takes a fraction.
  return seconds >= 1 ? Math.floor(seconds) : Math.floor(seconds * 100) / 100;
}

/** Another node that is paused, dead or cut off cannot tell of the beats that go to it. So it is given time to fail over. */
export function findStalls(
  othersSeenMs: readonly number[],
  { lostAfterSeconds }: SilenceRules,
  nowMs: number,
): ListeningGap[] {
  const longestMs = Math.min(2 * (lostAfterSeconds ?? Infinity) * 1000, LONGEST_FAILOVER_MS);
  return othersSeenMs
    .filter((seenMs) => nowMs - seenMs > NODE_STALLED_MS)
    .map((seenMs) => ({ fromMs: seenMs, toMs: Math.min(nowMs, seenMs + longestMs), isOutage: true }));
}

export const getSilenceStartMs = ({ lastSeenMs }: Machine, { openedMs = 0 }: SilenceRules) =>
  Math.max(lastSeenMs, openedMs);

/** Gives the time at which a machine that beats is lost, unless it is heard before. */
export function computeLostMs(machine: Machine, rules: SilenceRules, gaps: readonly ListeningGap[] = []): number {
  const paceMs = (machine.beats?.paceSeconds ?? 0) * 1000;
  const allowedMs = Math.max((rules.lostAfterSeconds ?? DEFAULT_LOST_AFTER_SECONDS) * 1000, PACES_OF_SILENCE * paceMs);
  let countedToMs = getSilenceStartMs(machine, rules);
  let lostMs = countedToMs + allowedMs + (machine.isRebooting ? REBOOT_SECONDS * 1000 : 0);
  for (const { fromMs, toMs, isOutage } of gaps.toSorted((a, b) => a.fromMs - b.fromMs)) {
    if (fromMs >= lostMs) break;
    lostMs += Math.max(0, toMs - Math.max(fromMs, countedToMs));
    if (isOutage) lostMs = Math.max(lostMs, toMs + PACES_AFTER_OUTAGE * paceMs);
    countedToMs = Math.max(countedToMs, toMs);
  }
  return Math.ceil(lostMs / STEP_MS) * STEP_MS;
}

/** Any beat or signal shows that a machine is alive. */
export function noteContact(machine: Machine, rules: SilenceRules, nowMs: number): Machine {
  if (hasResult(machine)) return Object.assign({}, machine, { lastSeenMs: nowMs });
  const heard = Object.assign({}, machine, { state: "booting" as const, lastSeenMs: nowMs, lostMs: null });
  return machine.beats === null ? heard : Object.assign(heard, { dueMs: computeLostMs(heard, rules) });
}

export const markLost = (machine: Machine, lostMs: number): Machine => ({
  ...machine,
  state: "lost",
  dueMs: null,
  lostMs,
});

/** Applies new rules to a machine, from this moment: it stays lost only if it is lost by them too. */
export function retime(machine: Machine, rules: SilenceRules, gaps: readonly ListeningGap[], nowMs: number): Machine {
  if (machine.beats === null || hasResult(machine)) return machine;
  const lostMs = computeLostMs(machine, rules, gaps);
  if (machine.state === "lost" && lostMs <= nowMs) return machine;
  return { ...machine, state: "booting", dueMs: Math.max(lostMs, nowMs), lostMs: null };
}

/** Whether a booting machine has kept its pace, give or take one beat. */
export function isAlive({ beats, lastSeenMs }: Machine, nowMs: number): boolean {
  return beats !== null && nowMs - lastSeenMs <= Math.max(2 * beats.paceSeconds, 1) * 1000;
}
