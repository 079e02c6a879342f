// The census table, which gives the number of handles in each project and state without counting them, and how often
// each project's lists have changed. A transaction only adds rows of differences, so none waits for another, and their
// sum is always exact. Merging keeps the rows few.
import type { State } from "../../handles/handle.js";
import type { Sql } from "../database.js";
import { Conditions, selectReach, type Reach } from "../statements.js";

type HandleCount = { project: string; state: State; handles: number };

/** A row counts either the handles of a state, or changes. */
type CensusRow = { project: string; state: State | ""; handles: number; changes: number };

const MERGED_AT_ONCE = 50;

/** The differences that one transaction makes. */
export class HandleCountChanges {
  readonly #rows = new Map<string, CensusRow>();

  add({ project, state }: Pick<CensusRow, "project" | "state">, handles: number, changes = 0): void {
    const key = `${project} ${state}`;
    const before = this.#rows.get(key) ?? { handles: 0, changes: 0 };
    this.#rows.set(key, { project, state, handles: before.handles + handles, changes: before.changes + changes });
  }

  addChange(project: string): void {
    this.add({ project, state: "" }, 0, 1);
  }

  flush(sql: Sql): Promise<void> {
    const rows = [...this.#rows.values()].filter(({ handles, changes }) => handles !== 0 || changes !== 0);
    this.#rows.clear();
    return sql.insert("census", rows);
  }
}

function sumByProject(sql: Sql, where: Conditions): Promise<HandleCount[]> {
  return sql.query(
    `SELECT project, state, CAST(sum(handles) AS BIGINT) AS handles FROM census
     WHERE ${where.text} AND state <> '' GROUP BY project, state ORDER BY project, state`,
    where.values,
  );
}

/** Gives the counts of one project, or of all. */
export function readHandleCounts(sql: Sql, project?: string): Promise<HandleCount[]> {
  return sumByProject(sql, selectReach({ project }));
}

/** Gives the counts of the projects from one name to another. */
export function readHandleCountsBetween(sql: Sql, first: string, last: string): Promise<HandleCount[]> {
  return sumByProject(sql, new Conditions().add("project >= ? AND project <= ?", first, last));
}

/** Gives the counts of all the projects in reach together. */
export function sumHandleCounts(sql: Sql, reach: Reach): Promise<Omit<HandleCount, "project">[]> {
  const { text, values } = selectReach(reach);
  return sql.query(
    `SELECT state, CAST(sum(handles) AS BIGINT) AS handles FROM census WHERE ${text} AND state <> '' GROUP BY state`,
    values,
  );
}

/** Gives how often the lists of the projects in reach have changed. It rises with each commit that changes one. */
export async function countChanges(sql: Sql, reach: Reach): Promise<number> {
  const { text, values } = selectReach(reach);
  const [row] = await sql.query<{ changes: number | null }>(
    `SELECT CAST(sum(changes) AS BIGINT) AS changes FROM census WHERE ${text} AND state = ''`,
    values,
  );
  return row?.changes ?? 0;
}

/**
 * Replaces rows with their sum, and says whether more may be left. Each node sums just the rows that it was the one to
 * delete.
 */
export async function mergeHandleCounts(sql: Sql): Promise<boolean> {
  const groups = await sql.query<Pick<CensusRow, "project" | "state">>(
    "SELECT project, state FROM census GROUP BY project, state HAVING count(*) > 1 ORDER BY project, state LIMIT ?",
    [MERGED_AT_ONCE],
  );
  const sums = new HandleCountChanges();
  for (const { project, state } of groups) {
    const text = "DELETE FROM census WHERE project = ? AND state = ? RETURNING *";
    for (const row of await sql.query<CensusRow>(text, [project, state])) sums.add(row, row.handles, row.changes);
  }
  await sums.flush(sql);
  return groups.length === MERGED_AT_ONCE;
}
