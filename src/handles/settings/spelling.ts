// Ids match `expect` in any letter case, and are stored as it spells them. So a new `expect` can respell stored records,
// as well as forget them.
import { foldId } from "../../signals/id.js";
import { NO_ID } from "../counting/admit.js";
import { removeRecord, retally } from "../counting/tally.js";
import type { Handle, SignalRecord } from "../handle.js";

/** Gives an id as `expect` spells it, or undefined when it is not expected. */
export type Spelling = (id: string) => string | undefined;

/** The spelling of a handle that has no `expect`. */
export const asGiven: Spelling = (id) => id;

export function buildSpelling(expect: readonly string[] | null): Spelling {
  if (expect === null) return asGiven;
  const spelled = new Map(expect.map((id) => [foldId(id), id]));
  return (id) => spelled.get(foldId(id));
}

const WEIGHT = { PROGRESS: 0, SUCCESS: 1, FAILURE: 2 };

/**
 * Gives the records that stay under a new `expect`, by their new ids. A failure that was outside the old list has not
 * dropped out of anything, so it stays. Where ids that differ only in case become one, a failure outranks a success.
 */
export function regroup(records: readonly SignalRecord[], spell: Spelling): Map<string, SignalRecord> {
  const kept = new Map<string, SignalRecord>();
  for (const record of records) {
    const id = spell(record.id);
    if (id === undefined) {
      if (record.stray) kept.set(record.id, record);
      continue;
    }
    const rival = kept.get(id);
    if (rival !== undefined && WEIGHT[rival.status] >= WEIGHT[record.status]) continue;
    kept.set(id, id === record.id && !record.stray ? record : { ...record, id, stray: false });
  }
  return kept;
}

/** Applies a new `expect` to some records and to the tally. One that moves to a new spelling is among both `removed` and `added`. */
export function respellRecords(before: Handle, records: readonly SignalRecord[], spell: Spelling) {
  const kept = regroup(records, spell);
  const unchanged = new Set(records);
  const removed = records.filter((record) => kept.get(record.id) !== record);
  const added = [...kept.values()].filter((record) => !unchanged.has(record));
  let handle = before;
  for (const record of removed) handle = removeRecord(handle, record.id, record);
  for (const record of added) handle = { ...handle, tally: retally(handle.tally, undefined, record) };
  const forgottenIds = removed.map(({ id }) => id).filter((id) => id !== NO_ID && spell(id) === undefined);
  return { handle, kept, removed, added, forgottenIds };
}
