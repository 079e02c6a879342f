// What a handle goes through while an engine replaces its machines: a checkpoint before, and afterwards the loss of the
// earlier results, which may reopen it.
import { discountMember, removeRecord } from "../counting/tally.js";
import { emptyTally, type Handle, type SignalRecord } from "../handle.js";
import { getOwnStartMs, reopen, reopenIfShort } from "../lifecycle.js";
import { isShort, limitCounted, takeCheckpoint } from "./checkpoint.js";

export function openCheckpoint(handle: Handle, nowMs: number): Handle {
  return { ...handle, tally: { ...handle.tally, checkpoint: takeCheckpoint(handle.tally, true, nowMs) } };
}

/**
 * The handle without these earlier records, and with at most `keep` of the other earlier successes. Given `keep`, a
 * handle that has succeeded is judged anew, since the results that came late are those of the new machines.
 */
export function retire(
  before: Handle,
  records: readonly SignalRecord[],
  keep: number | null,
  staysOpen: boolean,
  nowMs: number,
): Handle {
  let rest = before;
  for (const record of records)
    rest = removeRecord(
      keep === null ? { ...rest, tally: discountMember(rest.tally, record) } : rest,
      record.id,
      record,
    );
  const { checkpoint: old, late } = rest.tally;
  const checkpoint = old && { ...limitCounted(old, keep ?? Infinity), isOpen: old.isOpen && staysOpen };
  // Templates pick data by automatic ids, so the new machines get the numbers that are free again.
  const nextAutomaticId = records.length > 0 ? emptyTally.nextAutomaticId : rest.tally.nextAutomaticId;
  const handle = { ...rest, tally: { ...rest.tally, checkpoint, nextAutomaticId }, touchedMs: nowMs };
  const isJudgedAnew = keep !== null && handle.state === "succeeded" && late > 0;
  return isJudgedAnew ? reopen(handle, getOwnStartMs(handle.settings, nowMs)) : reopenIfShort(handle, nowMs);
}

/** New machines get a fresh clock, and only a success that needs none of them stands. Late results are theirs. */
export function reopenReplaced(before: Handle, nowMs: number): Handle {
  const handle = { ...before, touchedMs: nowMs };
  const stands = handle.state === "succeeded" && !isShort(handle) && handle.tally.late === 0;
  return stands ? handle : reopen(handle, getOwnStartMs(handle.settings, nowMs));
}
