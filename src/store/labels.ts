// Labels, in a table of their own so that lists can be filtered by them.
import type { Sql } from "./database.js";

/** `pair` is `key=value`. */
export const storedPair = (pair: string) => JSON.stringify(pair);

export async function writeLabels(
  sql: Sql,
  handle_pk: number,
  labels: Readonly<Record<string, string>>,
): Promise<void> {
  await sql.query("DELETE FROM labels WHERE handle_pk = ?", [handle_pk]);
  await sql.insert(
    "labels",
    Object.entries(labels).map(([key, value]) => ({ handle_pk, pair: storedPair(`${key}=${value}`) })),
  );
}
