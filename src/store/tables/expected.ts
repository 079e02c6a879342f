// The expected table: a row for each id of a handle's `expect`, so that a signal costs the same however many there are.
import { asGiven, type Spelling } from "../../handles/settings/spelling.js";
import { foldId } from "../../signals/id.js";
import type { Sql } from "../database.js";
import type { StoredHandle } from "./handles.js";

/** The test against 0 is what lets PostgreSQL's partial index serve. */
const OF_HANDLE = "expected WHERE handle_pk = ? AND position >= 0";

/** This is no join: PostgreSQL's statistics know nothing of a new handle, so it would compare each id with each signal. */
const HAS_NO_RESULT = `coalesce(
  (SELECT status FROM signals WHERE signals.handle_pk = expected.handle_pk AND signals.id = expected.id), 'PROGRESS'
) = 'PROGRESS'`;

export async function readExpect(sql: Sql, { pk, handle }: StoredHandle): Promise<string[] | null> {
  if (handle.settings.expected === null) return null;
  const rows = await sql.query<{ id: string }>(`SELECT id FROM ${OF_HANDLE} ORDER BY position`, [pk]);
  return rows.map(({ id }) => id);
}

/** Gives the expected ids that have no result, in the order of `expect`. */
export function readMissing(sql: Sql, handlePk: number, limit: number, fromPosition = 0) {
  return sql.query<{ id: string; position: number }>(
    `SELECT id, position FROM ${OF_HANDLE} AND position >= ? AND ${HAS_NO_RESULT} ORDER BY position LIMIT ?`,
    [handlePk, fromPosition, limit],
  );
}

export async function replaceExpect(sql: Sql, handle_pk: number, expect: readonly string[] | null): Promise<void> {
  await sql.query("DELETE FROM expected WHERE handle_pk = ?", [handle_pk]);
  await sql.insert(
    "expected",
    (expect ?? []).map((id, position) => ({ handle_pk, folded: foldId(id), id, position })),
  );
}

export async function copyExpect(sql: Sql, fromPk: number, toPk: number): Promise<void> {
  await sql.query(
    `INSERT INTO expected (handle_pk, folded, id, position)
     SELECT CAST(? AS BIGINT), folded, id, position FROM expected WHERE handle_pk = ?`,
    [toPk, fromPk],
  );
}

/** Looks up the ids of many handles in one round trip. Its answer knows only the ids that were asked about. */
export async function readSpellings(
  sql: Sql,
  questions: readonly { handlePk: number; ids: readonly string[] }[],
): Promise<(handlePk: number) => Spelling> {
  const keys = questions.flatMap(({ handlePk, ids }) => ids.map((id) => ({ handle_pk: handlePk, folded: foldId(id) })));
  const rows = await sql.find<{ handle_pk: number; folded: string; id: string }>("expected", keys, {
    columns: "handle_pk, folded, id",
  });
  const spelled = new Map(rows.map(({ handle_pk, folded, id }) => [`${handle_pk} ${folded}`, id]));
  return (handlePk) => (id) => spelled.get(`${handlePk} ${foldId(id)}`);
}

/** Looks up some ids of one handle. A handle that has no `expect` takes every id as it is. */
export async function readSpelling(sql: Sql, { pk, handle }: StoredHandle, ids: readonly string[]): Promise<Spelling> {
  return handle.settings.expected === null ? asGiven : (await readSpellings(sql, [{ handlePk: pk, ids }]))(pk);
}

/** Gives an id as the handle's `expect` spells it, or as it was given if it is not in there. */
export async function resolveId(sql: Sql, stored: StoredHandle, id: string): Promise<string> {
  return (await readSpelling(sql, stored, [id]))(id) ?? id;
}
