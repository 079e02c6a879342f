// What a new `expect` does to the stored records, and to the handle's tally of them.
import { NO_ID } from "../counting/admit.js";
import { retally } from "../counting/tally.js";
import type { Handle, SignalRecord } from "../handle.js";
import { without } from "../lifecycle.js";
import { regroup, type Spelling } from "./changes.js";

/** A record that moves to a new spelling is among both `removed` and `added`. */
export function respellRecords(before: Handle, records: readonly SignalRecord[], spell: Spelling) {
  const kept = regroup(records, spell);
  const unchanged = new Set(records);
  const removed = records.filter((record) => kept.get(record.id) !== record);
  const added = [...kept.values()].filter((record) => !unchanged.has(record));
  let handle = before;
  for (const record of removed) handle = without(handle, record.id, record);
  for (const record of added) handle = { ...handle, tally: retally(handle.tally, undefined, record) };
  const forgottenIds = removed.map(({ id }) => id).filter((id) => id !== NO_ID && spell(id) === undefined);
  return { handle, kept, removed, added, forgottenIds };
}
