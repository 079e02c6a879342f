// Deleting a handle with 100,000 signals in one go would hold up every other. So a large one only loses its id and its
// name, which is all that anyone can find it by, and retention clears its remains away piece by piece.
import type { Sql } from "./database.js";
import type { StoredHandle } from "./rows.js";

/** How many rows one transaction should delete at most. */
export const ROWS_AT_ONCE = 500;
/** No project can have this name. */
export const REMAINS_PROJECT = "";
const BYTES_LIKE_A_ROW = 8192;

/** About how many rows go with a handle. Each event may stand for a signal's row as well as its own. */
export function weightOf({ handle: { settings, tally }, lastSeq }: StoredHandle): number {
  return 2 * lastSeq + tally.boundTokens + (settings.expected ?? 0) + tally.bytes / BYTES_LIKE_A_ROW;
}

export async function removeHandleRows(sql: Sql, handles: readonly StoredHandle[]): Promise<void> {
  const small = handles.filter((stored) => weightOf(stored) <= ROWS_AT_ONCE).map(({ pk }) => ({ pk }));
  const remains = handles
    .filter((stored) => weightOf(stored) > ROWS_AT_ONCE)
    .map(({ pk, handle: { id } }) => ({
      pk,
      id: `deleted:${id}`,
      project: REMAINS_PROJECT,
      name: id,
      due_ms: null,
      expires_ms: null,
    }));
  await sql.remove("handles", small);
  await sql.update("handles", "pk", remains);
}
