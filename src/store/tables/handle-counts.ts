// The census table, which gives the number of handles in each project and state without counting them. A transaction
// only adds rows of differences, so none waits for another, and their sum is always exact. Merging keeps the rows few.
import type { State } from "../../handles/handle.js";
import type { Sql } from "../database.js";

export type HandleCount = { project: string; state: State; handles: number };

const MERGED_AT_ONCE = 50;

/** The differences that one transaction makes. */
export class HandleCountChanges {
  readonly #rows = new Map<string, HandleCount>();

  add({ project, state }: Omit<HandleCount, "handles">, change: number): void {
    const key = `${project} ${state}`;
    this.#rows.set(key, { project, state, handles: change + (this.#rows.get(key)?.handles ?? 0) });
  }

  flush(sql: Sql): Promise<void> {
    const rows = [...this.#rows.values()].filter(({ handles }) => handles !== 0);
    this.#rows.clear();
    return sql.insert("census", rows);
  }
}

/** Gives the counts of one project, or of all. */
export function readHandleCounts(sql: Sql, project?: string): Promise<HandleCount[]> {
  return sql.query(
    `SELECT project, state, CAST(sum(handles) AS BIGINT) AS handles FROM census
     ${project === undefined ? "" : "WHERE project = ?"} GROUP BY project, state ORDER BY project, state`,
    project === undefined ? [] : [project],
  );
}

/** Replaces rows with their sum. Each node sums just the rows that it was the one to delete. */
export async function mergeHandleCounts(sql: Sql): Promise<void> {
  const groups = await sql.query<Omit<HandleCount, "handles">>(
    "SELECT project, state FROM census GROUP BY project, state HAVING count(*) > 1 ORDER BY project, state LIMIT ?",
    [MERGED_AT_ONCE],
  );
  const sums = new HandleCountChanges();
  for (const { project, state } of groups) {
    const text = "DELETE FROM census WHERE project = ? AND state = ? RETURNING *";
    for (const row of await sql.query<HandleCount>(text, [project, state])) sums.add(row, row.handles);
  }
  await sums.flush(sql);
}
