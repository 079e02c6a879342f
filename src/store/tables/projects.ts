// A project has no row of its own. It exists for as long as a handle, a key or a webhook names it.
import type { Sql } from "../database.js";
import { selectReach, type Reach } from "../statements.js";

/** Gives a page of names, in order. The census counts no handle of a hidden project. */
export async function listProjectNames(sql: Sql, reach: Reach, afterName: string, limit: number): Promise<string[]> {
  const { text, values } = selectReach(reach).add("project > ?", afterName);
  const rows = await sql.query<{ project: string }>(
    `SELECT project FROM census WHERE ${text} GROUP BY project HAVING sum(handles) > 0
     UNION SELECT project FROM api_keys WHERE ${text}
     UNION SELECT project FROM webhooks WHERE ${text}
     ORDER BY project LIMIT ?`,
    [...values, ...values, ...values, limit],
  );
  return rows.map(({ project }) => project);
}
