// The ids of a handle's `expect`, a row each, so that a signal costs the same however many there are.
import type { Spelling } from "../handles/settings.js";
import { foldId } from "../signals/id.js";
import type { Sql } from "./database.js";
import type { StoredHandle } from "./rows.js";

/** The test of `position` is what lets PostgreSQL's partial index serve. */
export const EXPECTED_OF_HANDLE = "expected WHERE handle_pk = ? AND position >= 0";

export async function readExpect(sql: Sql, { pk, handle }: StoredHandle): Promise<string[] | null> {
  if (handle.settings.expected === null) return null;
  const rows = await sql.query<{ id: string }>(`SELECT id FROM ${EXPECTED_OF_HANDLE} ORDER BY position`, [pk]);
  return rows.map(({ id }) => id);
}

export async function writeExpect(sql: Sql, handle_pk: number, expect: readonly string[] | null): Promise<void> {
  await sql.query("DELETE FROM expected WHERE handle_pk = ?", [handle_pk]);
  await sql.insert(
    "expected",
    (expect ?? []).map((id, position) => ({ handle_pk, folded: foldId(id), id, position })),
  );
}

/** Looks up many handles' ids at once. The spellings that it gives know only the ids that were asked about. */
export async function readSpellings(
  sql: Sql,
  questions: readonly { stored: StoredHandle; ids: readonly string[] }[],
): Promise<(stored: StoredHandle) => Spelling> {
  const keys = questions
    .filter(({ stored }) => stored.handle.settings.expected !== null)
    .flatMap(({ stored, ids }) => ids.map((id) => ({ handle_pk: stored.pk, folded: foldId(id) })));
  const rows = await sql.find<{ handle_pk: number; folded: string; id: string }>("expected", keys, {
    columns: "handle_pk, folded, id",
  });
  const spelled = new Map(rows.map(({ handle_pk, folded, id }) => [`${handle_pk} ${folded}`, id]));
  return ({ pk, handle }) =>
    (id) =>
      handle.settings.expected === null ? id : spelled.get(`${pk} ${foldId(id)}`);
}

/** One id as the handle spells it, or undefined when it is not expected. */
export async function readSpelling(sql: Sql, stored: StoredHandle, id: string): Promise<string | undefined> {
  return (await readSpellings(sql, [{ stored, ids: [id] }]))(stored)(id);
}
