// Copies everything from SQLite to PostgreSQL. It asks SQLite what the tables are, so later migrations need nothing here.
import { StartError } from "../problems/problem.js";
import type { Database, Row, Sql } from "./database.js";
import { hiddenProjects } from "./tables/handles.js";

/** A row can hold a mebibyte. */
const PAGE_ROWS = 100;

const readNames = async (sql: Sql, text: string, ...values: string[]) =>
  (await sql.query<{ name: string }>(text, values)).map(({ name }) => name);

/** Lists each table after those that it refers to. */
async function listTables(source: Sql): Promise<string[]> {
  const ordered = new Set<string>();
  async function add(table: string): Promise<void> {
    const parents = `SELECT "table" AS name FROM pragma_foreign_key_list(?) WHERE "table" <> ?`;
    for (const parent of await readNames(source, parents, table, table)) await add(parent);
    ordered.add(table);
  }
  const all = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY name";
  for (const table of await readNames(source, all)) await add(table);
  return [...ordered];
}

async function* readPages(source: Sql, table: string): AsyncGenerator<Row[]> {
  const columns = await readNames(source, "SELECT name FROM pragma_table_info(?)", table);
  const primary = await readNames(source, "SELECT name FROM pragma_table_info(?) WHERE pk > 0 ORDER BY pk", table);
  const key = primary.length > 0 ? primary : ["rowid"];
  const select = `SELECT ${[...new Set([...key, ...columns])].join()} FROM ${table}`;
  const order = `ORDER BY ${key.join()} LIMIT ${PAGE_ROWS}`;
  let rows = await source.query<Row>(`${select} ${order}`);
  for (let last = rows.at(-1); last !== undefined; last = rows.at(-1)) {
    yield rows.map((row) => Object.fromEntries(columns.map((column) => [column, row[column] ?? null])));
    const after = key.map((column) => last[column] ?? null);
    rows = await source.query<Row>(`${select} WHERE (${key.join()}) > (${key.map(() => "?").join()}) ${order}`, after);
  }
}

async function refuseUnlessEmpty(target: Sql, tables: string[]): Promise<void> {
  // A node that starts now must not add a signing key of its own.
  await target.query(`LOCK TABLE ${tables.join()} IN EXCLUSIVE MODE`);
  for (const table of tables) {
    if ((await target.query(`SELECT 1 FROM ${table} LIMIT 1`)).length === 0) continue;
    throw new StartError(
      `The PostgreSQL database is not empty: ${table} has rows. Nothing was copied. ` +
        "Copy into a new database, before any server has been started on it.",
    );
  }
}

/** New rows must be numbered after the copied ones. */
async function advanceSequences(target: Sql, table: string): Promise<void> {
  const numbered = "SELECT attname AS name FROM pg_attribute WHERE attrelid = to_regclass(?) AND attidentity <> ''";
  for (const column of await readNames(target, numbered, table))
    await target.query(`SELECT setval(pg_get_serial_sequence(?, ?), max(${column})) FROM ${table}`, [table, column]);
}

/** Copies all or nothing. Gives the number of rows in each table. */
export function copyDatabase(sqlite: Database, postgres: Database): Promise<Record<string, number>> {
  return sqlite.read((source) =>
    postgres.write(async (target) => {
      const tables = await listTables(source);
      await refuseUnlessEmpty(target, tables);
      for (const table of tables) {
        for await (const rows of readPages(source, table)) {
          await target.insert(table, rows);
          // An insert does not wait for its answer, so pages would otherwise pile up in memory.
          await target.query("SELECT 1");
        }
        await advanceSequences(target, table);
      }
      // A stopped server has no waiters, so nobody needs what deleted and reset handles have left behind.
      await target.query("DELETE FROM handles WHERE project IN (?, ?)", Object.values(hiddenProjects));
      const counts: Record<string, number> = {};
      for (const table of tables) {
        const [row] = await target.query<{ rows: number }>(`SELECT count(*) AS rows FROM ${table}`);
        counts[table] = row?.rows ?? 0;
        await target.query(`ANALYZE ${table}`);
      }
      return counts;
    }),
  );
}
