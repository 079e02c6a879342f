// Keeps a handle's running totals in step with its stored signals.
import type { Handle, SignalRecord, Tally } from "../handle.js";
import { discountOne, isEarlier } from "../replacement/checkpoint.js";

export function countBytes({ reason, dataJson, log, history }: SignalRecord): number {
  const own = Buffer.byteLength(reason) + Buffer.byteLength(dataJson ?? "") + Buffer.byteLength(log ?? "");
  return history?.reduce((sum, result) => sum + countBytes(result), own) ?? own;
}

/** On Node 20, a spread of a spread makes a new hidden class each time, at ten times the cost of this. */
export function updateTally(tally: Tally, changes: Partial<Tally>): Tally {
  return Object.assign({}, tally, changes);
}

/** The tally once one record has taken another's place. Either may be absent. */
export function retally(tally: Tally, before: SignalRecord | undefined, after: SignalRecord | undefined): Tally {
  const change = (measure: (record: SignalRecord) => number | boolean) =>
    Number(after === undefined ? 0 : measure(after)) - Number(before === undefined ? 0 : measure(before));
  const updated = updateTally(tally, {
    received: tally.received + change(({ status }) => status === "SUCCESS"),
    failures: tally.failures + change(({ status }) => status === "FAILURE"),
    inProgress: tally.inProgress + change(({ status }) => status === "PROGRESS"),
    strays: tally.strays + change(({ stray }) => stray),
    late: tally.late + change(({ late }) => late),
    bytes: tally.bytes + change(countBytes),
  });
  const { checkpoint } = tally;
  if (checkpoint === undefined) return updated;
  const successes = checkpoint.successes + change((record) => record.status === "SUCCESS" && isEarlier(tally, record));
  return updateTally(updated, { checkpoint: { ...checkpoint, successes } });
}

/** Comes before a member's record is taken away, so that no stale success moves up into its place. */
export function discountMember(tally: Tally, record: SignalRecord | undefined): Tally {
  const { checkpoint } = tally;
  if (checkpoint === undefined || record?.status !== "SUCCESS" || !isEarlier(tally, record)) return tally;
  return updateTally(tally, { checkpoint: discountOne(checkpoint) });
}

export function countResults(tally: Tally): number {
  return tally.received + tally.failures;
}

/** Counts the ids of `expect` that have no result. */
export function countMissing({ settings, tally }: Handle): number {
  return settings.expected === null ? 0 : settings.expected - (countResults(tally) - tally.strays);
}

/** Gives the handle without an id's record. It is not reopened here, since a change of `expect` forgets many at once. */
export function removeRecord(handle: Handle, id: string, record: SignalRecord | undefined): Handle {
  const omit = (ids?: readonly string[]) => ids?.filter((each) => each !== id);
  const lists = { sharedIds: omit(handle.tally.sharedIds), replacedIds: omit(handle.tally.replacedIds) };
  return { ...handle, tally: { ...retally(handle.tally, record, undefined), ...lists, firstMissing: undefined } };
}
