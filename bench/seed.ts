// Fills a stopped server's database with copies of one of its handles, since a million creates would take an hour.
import BetterSqlite from "better-sqlite3";

type Changes = Record<string, string>;

/** `changes` holds SQL for columns of the copies, in which `n` counts from 1. */
export function copyHandle(file: string, name: string, copies: number, changes: Changes = {}): void {
  const database = new BetterSqlite(file);
  database.pragma("cache_size = -1000000");
  const value = (query: string, ...values: string[]) =>
    Number(
      database
        .prepare(query)
        .pluck()
        .get(...values),
    );
  const original = value("SELECT pk FROM handles WHERE name = ?", name);
  const pk = `${value("SELECT max(pk) FROM handles")} + n`;

  function copy(table: string, key: string, changed: Changes): void {
    const columns = (database.pragma(`table_info(${table})`) as { name: string }[]).map((column) => column.name);
    database.exec(
      `WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${copies})
       INSERT INTO ${table} SELECT ${columns.map((column) => (column === key ? pk : (changed[column] ?? column))).join()}
       FROM numbers CROSS JOIN ${table} WHERE ${key} = ${original}`,
    );
  }

  database.transaction(() => {
    copy("handles", "pk", {
      id: "lower(hex(randomblob(16)))",
      name: "'wait-' || lower(hex(randomblob(8)))",
      ...changes,
    });
    copy("tokens", "handle_pk", { id: "hex(randomblob(8))" });
    copy("signals", "handle_pk", {});
    copy("events", "handle_pk", {});
  })();
  database.close();
}
