// How many handles each project has in each state, without counting them. A transaction only ever adds rows of
// differences, so none waits for another, and their sum is exact in every snapshot. Folding keeps the rows few.
import type { State } from "../handles/handle.js";
import type { Database, Sql } from "./database.js";

export type CensusRow = { project: string; state: State; handles: number };

const FOLDED_AT_ONCE = 50;

/** One transaction's differences. */
export class Census {
  readonly #rows = new Map<string, CensusRow>();

  add({ project, state }: Omit<CensusRow, "handles">, change: number): void {
    const key = `${project} ${state}`;
    this.#rows.set(key, { project, state, handles: change + (this.#rows.get(key)?.handles ?? 0) });
  }

  flush(sql: Sql): Promise<void> {
    const rows = [...this.#rows.values()].filter(({ handles }) => handles !== 0);
    this.#rows.clear();
    return sql.insert("census", rows);
  }
}

/** Of one project, or of all. */
export function readCensus(sql: Sql, project?: string): Promise<CensusRow[]> {
  return sql.query(
    `SELECT project, state, CAST(sum(handles) AS BIGINT) AS handles FROM census
     ${project === undefined ? "" : "WHERE project = ?"} GROUP BY project, state ORDER BY project, state`,
    project === undefined ? [] : [project],
  );
}

/** Replaces rows with their sum. Each node sums just the rows that it was the one to delete. */
export function foldCensus(database: Database): Promise<void> {
  return database.write(async (sql) => {
    const groups = await sql.query<Omit<CensusRow, "handles">>(
      "SELECT project, state FROM census GROUP BY project, state HAVING count(*) > 1 ORDER BY project, state LIMIT ?",
      [FOLDED_AT_ONCE],
    );
    const census = new Census();
    for (const { project, state } of groups) {
      const text = "DELETE FROM census WHERE project = ? AND state = ? RETURNING *";
      for (const row of await sql.query<CensusRow>(text, [project, state])) census.add(row, row.handles);
    }
    await census.flush(sql);
  });
}
