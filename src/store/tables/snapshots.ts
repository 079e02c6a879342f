// The snapshots table. A snapshot is a handle as it stood before a verdict was undone: a row in the handles table, with
// signals and expected ids of its own, under an id and a name that no caller can give.
import type { Handle } from "../../handles/handle.js";
import type { Sql } from "../database.js";
import { insertIfNew } from "../statements.js";
import { hiddenProjects, parseHandleRow, toNewRow, type HandleRow, type StoredHandle } from "./handles.js";

function buildHiddenColumns({ handle, lastSeq }: StoredHandle, kind: "deleted" | "changed") {
  const id = `${kind}:${handle.id}:${lastSeq}`;
  return {
    id,
    project: hiddenProjects.snapshots,
    name: id,
    due_ms: null,
    silence_ms: null,
    expires_ms: null,
    tasks: null,
  };
}

export interface NewSnapshot {
  readonly stored: StoredHandle;
  readonly takenMs: number;
  /** When it may be deleted. */
  readonly untilMs: number;
}

const toSnapshotRow = ({ stored, takenMs, untilMs }: NewSnapshot, handle_pk: number) => ({
  handle_pk,
  handle_id: stored.handle.id,
  seq: stored.lastSeq,
  taken_ms: takenMs,
  until_ms: untilMs,
});

/** Copies the handle's own row, and gives the copy's key. Gives undefined if nothing has happened since the last copy. */
export async function insertSnapshot(sql: Sql, snapshot: NewSnapshot): Promise<number | undefined> {
  const row = { ...toNewRow(snapshot.stored), ...buildHiddenColumns(snapshot.stored, "changed") };
  const copy = await insertIfNew<HandleRow>(sql, "handles", row, "id");
  if (copy !== undefined) await sql.insert("snapshots", [toSnapshotRow(snapshot, copy.pk)]);
  return copy?.pk;
}

/** Makes snapshots of handles that are being deleted, whose own rows can serve. */
export async function turnIntoSnapshots(sql: Sql, snapshots: readonly NewSnapshot[]): Promise<void> {
  const hidden = snapshots.map(({ stored }) => ({ pk: stored.pk, ...buildHiddenColumns(stored, "deleted") }));
  await sql.update("handles", "pk", hidden);
  await sql.insert(
    "snapshots",
    snapshots.map((snapshot) => toSnapshotRow(snapshot, snapshot.stored.pk)),
  );
}

export async function hasSnapshotBetween(sql: Sql, handleId: string, afterMs: number, toMs: number): Promise<boolean> {
  const text = "SELECT 1 FROM snapshots WHERE handle_id = ? AND taken_ms > ? AND taken_ms <= ? LIMIT 1";
  return (await sql.query(text, [handleId, afterMs, toMs])).length > 0;
}

/** Keeps a snapshot from being deleted during this transaction. Says whether it still exists. */
export async function lockSnapshot(sql: Sql, handle_pk: number): Promise<boolean> {
  return (await sql.find("snapshots", [{ handle_pk }], { lock: "wait" })).length > 0;
}

/** Gives a handle's snapshots from after a point in its timeline, oldest first, under the handle's own id and name. */
export async function readSnapshots(
  sql: Sql,
  { id, project, name }: Pick<Handle, "id" | "project" | "name">,
  afterSeq: number,
) {
  const rows = await sql.query<HandleRow>(
    "SELECT handles.* FROM snapshots JOIN handles ON pk = handle_pk WHERE handle_id = ? AND seq > ? ORDER BY seq",
    [id, afterSeq],
  );
  return rows.map((row) => parseHandleRow({ ...row, id, project, name }));
}

/** Locks and gives the snapshots that are no longer needed. */
export async function lockOldSnapshots(sql: Sql, nowMs: number, limit: number): Promise<StoredHandle[]> {
  const keys = await sql.query<{ pk: number }>(
    `SELECT handle_pk AS pk FROM snapshots WHERE until_ms <= ? ORDER BY until_ms LIMIT ? ${sql.skipLocked}`,
    [nowMs, limit],
  );
  return (await sql.find<HandleRow>("handles", keys)).map(parseHandleRow);
}

/** Leaves their rows in the handles table to the caller. */
export function deleteSnapshots(sql: Sql, snapshots: readonly StoredHandle[]): Promise<void> {
  return sql.remove(
    "snapshots",
    snapshots.map(({ pk }) => ({ handle_pk: pk })),
  );
}
