// Deleting handles. To delete 100,000 signals in one transaction would hold up every other handle. So a large handle
// only loses its id and its name, which is all that anyone can find it by, and its rows are purged later, in batches.
// The deleted_handles table keeps the name, so that a refusal can say which handle a machine was still signalling to.
import type { Handle } from "../../handles/handle.js";
import type { Row, Sql } from "../database.js";
import { BATCH_ROWS, type AgingRows } from "../statements.js";
import { hiddenProjects, type StoredHandle } from "./handles.js";
import { deleteSomeSignals } from "./signals.js";

export type HandleIdentity = Pick<Handle, "id" | "project" | "name">;

export const deletedNames: AgingRows = { table: "deleted_handles", key: "id", where: "TRUE", age: "deleted_ms" };

const BYTES_LIKE_A_ROW = 8192;

/** The other tables in which a handle can have many rows, each with the column that tells those rows apart. */
const PURGED_TABLES = {
  output: "seq",
  machines: "id",
  stopped_streams: "stream",
  tokens: "bound_id",
  events: "seq",
  expected: "folded",
};

export function insertDeletedNames(sql: Sql, handles: readonly HandleIdentity[], deleted_ms: number): Promise<void> {
  return sql.insert(
    "deleted_handles",
    handles.map(({ id, project, name }) => ({ id, project, name, deleted_ms })),
  );
}

export function findDeletedNames(sql: Sql, ids: readonly string[]): Promise<HandleIdentity[]> {
  const keys = ids.map((id) => ({ id }));
  return sql.find("deleted_handles", keys, { columns: "id, project, name" });
}

/** Gives about how many rows go with a handle. Each event may stand for a signal's row as well as its own. */
function estimateRows({ handle: { settings, tally, machines }, lastSeq }: StoredHandle): number {
  return 2 * lastSeq + machines.seq + tally.boundTokens + (settings.expected ?? 0) + tally.bytes / BYTES_LIKE_A_ROW;
}

/** Gives as many of the handles as one transaction should delete, and at least one if there is any. */
export function takeDeletableBatch(handles: readonly StoredHandle[]): StoredHandle[] {
  let rows = 0;
  return handles.filter((stored, index) => (rows += estimateRows(stored)) <= BATCH_ROWS || index === 0);
}

/** Deletes small handles with all their rows, and hides large ones until they are purged. */
export async function deleteHandleRows(sql: Sql, handles: readonly StoredHandle[]): Promise<void> {
  const small = handles.filter((stored) => estimateRows(stored) <= BATCH_ROWS).map(({ pk }) => ({ pk }));
  const hidden = handles
    .filter((stored) => estimateRows(stored) > BATCH_ROWS)
    .map(({ pk, handle: { id } }) => ({
      pk,
      id: `deleted:${id}`,
      project: hiddenProjects.purge,
      name: id,
      due_ms: null,
      silence_ms: null,
      expires_ms: null,
    }));
  await sql.remove("handles", small);
  await sql.update("handles", "pk", hidden);
}

/** Deletes one batch of a hidden handle's rows, and its own row last. Gives the batch's size. */
export async function purgeHandleRows(sql: Sql): Promise<number> {
  const text = `SELECT pk FROM handles WHERE project = ? ORDER BY name LIMIT 1 ${sql.skipLocked}`;
  const [hidden] = await sql.query<{ pk: number }>(text, [hiddenProjects.purge]);
  if (hidden === undefined) return 0;
  const signals = await deleteSomeSignals(sql, hidden.pk);
  if (signals.count > 0) return signals.count;
  for (const [table, column] of Object.entries(PURGED_TABLES)) {
    const keys = await sql.query<Row>(
      `SELECT handle_pk, ${column} FROM ${table} WHERE handle_pk = ? ORDER BY ${column} LIMIT ?`,
      [hidden.pk, BATCH_ROWS],
    );
    await sql.remove(table, keys);
    if (keys.length > 0) return keys.length;
  }
  await sql.remove("handles", [hidden]);
  return 1;
}
