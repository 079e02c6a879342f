// A waiter on another node may look a whole poll after its verdict, and by then a delete, a reset, a reopening or a
// forgotten id may have undone it. So such a change first leaves a snapshot: the handle as it stood, under an id and a
// name that no caller can give. Waiters read it with the same code as any handle.
import type { Handle } from "../handles/handle.js";
import type { Sql } from "./database.js";
import { handleFromRow, handleToRow, type HandleRow, type StoredHandle } from "./rows.js";

/** How long after a verdict its waiters may take to look. They poll each second, so this is for a node that stalls. */
const HEARD_WITHIN_MS = 60_000;
/** No project can have this name. */
export const SNAPSHOTS_PROJECT = "(snapshots)";

/** What a waiter's answer is made from, beside the handle's own row. */
const COPIED_COLUMNS = {
  expected: "folded, id, position",
  signals: "id, status, at_ms, late, automatic, stray, source, reason, notes, data, log",
};

const newestMs = (timesMs: (number | undefined)[]) => Math.max(...timesMs.map((ms) => ms ?? -Infinity));

/** Whether a waiter may have yet to hear one of the verdicts that came at these times. */
export function isOwed(nowMs: number, ...verdictsMs: (number | undefined)[]): boolean {
  return newestMs(verdictsMs) + HEARD_WITHIN_MS > nowMs;
}

/** Whether a snapshot has been taken since all of these verdicts, and so holds them. */
export async function isKept(sql: Sql, { id }: Handle, nowMs: number, ...verdictsMs: (number | undefined)[]) {
  // One that seems to come from the future was taken before the clock was set back.
  const text = "SELECT 1 FROM snapshots WHERE handle_id = ? AND taken_ms > ? AND taken_ms <= ? LIMIT 1";
  return (await sql.query(text, [id, newestMs(verdictsMs), nowMs])).length > 0;
}

function hiddenColumns({ handle, lastSeq }: StoredHandle, kind: "deleted" | "changed") {
  const id = `${kind}:${handle.id}:${lastSeq}`;
  return { id, project: SNAPSHOTS_PROJECT, name: id, due_ms: null, expires_ms: null };
}

const snapshotRow = ({ handle, lastSeq }: StoredHandle, handle_pk: number, taken_ms: number) => ({
  handle_pk,
  handle_id: handle.id,
  seq: lastSeq,
  taken_ms,
  until_ms: newestMs([handle.tally.lastSignalMs, handle.tally.concludedMs]) + HEARD_WITHIN_MS,
});

/** For a handle that lives on. Its timeline does too, so that is not copied. */
export async function copyToSnapshot(sql: Sql, stored: StoredHandle, nowMs: number): Promise<void> {
  const row = { ...handleToRow(stored), ...hiddenColumns(stored, "changed") };
  const fields = Object.entries(row).filter(([column]) => column !== "pk");
  const [copy] = await sql.query<{ pk: number }>(
    `INSERT INTO handles (${fields.map(([column]) => column).join()}) VALUES (${fields.map(() => "?").join()})
     ON CONFLICT (id) DO NOTHING RETURNING pk`,
    fields.map(([, value]) => value),
  );
  // Nothing has happened since the last snapshot.
  if (copy === undefined) return;
  for (const [table, columns] of Object.entries(COPIED_COLUMNS)) {
    await sql.query(
      `INSERT INTO ${table} (handle_pk, ${columns}) SELECT CAST(? AS BIGINT), ${columns} FROM ${table} WHERE handle_pk = ?`,
      [copy.pk, stored.pk],
    );
  }
  await sql.insert("snapshots", [snapshotRow(stored, copy.pk, nowMs)]);
}

/** For handles that are being deleted, whose own rows can serve. */
export async function turnIntoSnapshots(sql: Sql, handles: readonly StoredHandle[], nowMs: number): Promise<void> {
  await sql.update(
    "handles",
    "pk",
    handles.map((stored) => ({ pk: stored.pk, ...hiddenColumns(stored, "deleted") })),
  );
  await sql.insert(
    "snapshots",
    handles.map((stored) => snapshotRow(stored, stored.pk, nowMs)),
  );
}

/** A handle's snapshots from after a point in its timeline, oldest first, under the handle's own id and name. */
export async function readSnapshots(sql: Sql, { id, project, name }: Handle, afterSeq: number) {
  const rows = await sql.query<HandleRow>(
    "SELECT handles.* FROM snapshots JOIN handles ON pk = handle_pk WHERE handle_id = ? AND seq > ? ORDER BY seq",
    [id, afterSeq],
  );
  return rows.map((row) => handleFromRow({ ...row, id, project, name }));
}
