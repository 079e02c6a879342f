// Machines that share a token cannot always be told apart, so when some of them leave, nobody may know whose successes
// went with them. A checkpoint divides a handle's results into earlier and later ones, and says how many of the earlier
// successes still count. The others are stale: they stay stored, with their data, but meet no count.
import type { Signal } from "../../signals/signal.js";
import {
  getRequiredCount,
  type Checkpoint,
  type Handle,
  type Settings,
  type SignalRecord,
  type Tally,
} from "../handle.js";

const countBeyond = ({ successes }: Checkpoint, counted: number) => Math.max(0, successes - counted);

export const countStale = ({ checkpoint }: Tally) => (checkpoint ? countBeyond(checkpoint, checkpoint.counted) : 0);

/** Counts the successes that meet the handle's count. */
export const countReceived = (tally: Tally) => tally.received - countStale(tally);

export const isShort = ({ tally, settings }: Handle) => countReceived(tally) < getRequiredCount(settings);

export const isEarlier = ({ checkpoint }: Tally, { atMs }: Pick<SignalRecord, "atMs">) =>
  checkpoint !== undefined && atMs <= checkpoint.atMs;

/** Gives the time to store with a new record. It is after the checkpoint, even within the same millisecond. */
export const stampRecord = ({ checkpoint }: Tally, nowMs: number) => Math.max(nowMs, (checkpoint?.atMs ?? 0) + 1);

/** Makes every stored result an earlier one. As many successes count as before. */
export function takeCheckpoint(tally: Tally, isOpen: boolean, nowMs: number): Checkpoint {
  const { checkpoint: last, received, lastSignalMs = 0 } = tally;
  return {
    atMs: Math.max(stampRecord(tally, nowMs), lastSignalMs),
    successes: received,
    counted: countReceived(tally),
    countedOnceGrown: received - (last ? countBeyond(last, last.countedOnceGrown) : 0),
    isOpen,
  };
}

/** Lets no more than so many of the earlier successes count. */
export function limitCounted(checkpoint: Checkpoint, most: number): Checkpoint {
  const limit = (counted: number) => Math.max(0, Math.min(counted, most));
  return { ...checkpoint, counted: limit(checkpoint.counted), countedOnceGrown: limit(checkpoint.countedOnceGrown) };
}

/** Gives the checkpoint for a group of which some members have left. `successes` came before `atMs`. */
export function keepStayers({ checkpoint: last }: Tally, atMs: number, successes: number, stayed: number): Checkpoint {
  const counted = successes - (last ? countBeyond(last, last.counted) : 0);
  const countedOnceGrown = successes - (last ? countBeyond(last, last.countedOnceGrown) : 0);
  return limitCounted({ atMs, successes, counted, countedOnceGrown, isOpen: false }, stayed);
}

/** Takes away what one earlier success counted for, when a machine that was still a member loses it. */
export function discountOne(checkpoint: Checkpoint): Checkpoint {
  return limitCounted(checkpoint, Math.min(checkpoint.countedOnceGrown, checkpoint.successes) - 1);
}

/**
 * Gives the checkpoint after a change of settings. A lower count means that members have left, so the successes beyond
 * it will not meet a higher one. With `expect` the members have names, and those that leave are forgotten.
 */
export function resize({ tally, settings: before }: Handle, after: Settings, keepsSuccesses: boolean, nowMs: number) {
  const { checkpoint } = tally;
  const count = getRequiredCount(after);
  const change = count - getRequiredCount(before);
  if (change > 0 && checkpoint) return limitCounted(checkpoint, checkpoint.countedOnceGrown);
  const hasNames = before.expected !== null || after.expected !== null;
  if (change >= 0 || keepsSuccesses || hasNames || countReceived(tally) <= count) return checkpoint;
  // An open checkpoint stays where it is, or the new machines' results would become earlier ones.
  const marked = checkpoint?.isOpen ? checkpoint : takeCheckpoint(tally, false, nowMs);
  const room = Math.max(0, count - (tally.received - marked.successes));
  return { ...marked, countedOnceGrown: Math.min(marked.countedOnceGrown, room) };
}

/** Tells whether a result may be one of the stale successes, so that nobody should act on it alone. */
export function mayBeStale(handle: Handle, result: Pick<SignalRecord, "status" | "atMs">): boolean {
  const { tally } = handle;
  if (result.status !== "SUCCESS" || countStale(tally) === 0 || !isEarlier(tally, result)) return false;
  return isShort(handle) || tally.checkpoint?.counted === 0;
}

/**
 * Tells whether a result comes from a new machine that has an earlier one's id. It then takes that one's place, where
 * it would otherwise be a duplicate.
 */
export function isRenewal(handle: Handle, signal: Signal, source: string, previous: SignalRecord): boolean {
  const { checkpoint } = handle.tally;
  if (checkpoint === undefined || !isEarlier(handle.tally, previous)) return false;
  if (signal.status === "PROGRESS" || previous.status === "PROGRESS") return false;
  if (checkpoint.isOpen) return true;
  if (signal.sender !== undefined && previous.sender !== undefined) {
    if (signal.sender === previous.sender) return false;
    // A failure is given up only to a machine that is known to be another.
    if (previous.status === "FAILURE") return true;
  }
  if (signal.status !== "SUCCESS" || previous.status !== "SUCCESS") return false;
  if (countStale(handle.tally) > 0 && isShort(handle)) return true;
  // No new member is due yet, so this may be a retry.
  const differs = source !== previous.source || (signal.dataJson !== null && signal.dataJson !== previous.dataJson);
  return differs && checkpoint.successes > checkpoint.countedOnceGrown;
}
