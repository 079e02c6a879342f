/* eslint-disable @typescript-eslint/require-await -- SQLite answers at once, but a failure must still be a rejection */
import type BetterSqlite from "better-sqlite3";
import { listColumns, type Row, type Sql, type Value } from "../../database.js";

const joinEqualities = (columns: string[], separator: string) =>
  columns.map((column) => `${column} = ?`).join(separator);
const listValues = (row: Row, columns: string[]) => columns.map((column) => row[column]);

type Finder = ReturnType<typeof prepareFinder>;

/** The library takes longer to make a wide row into an object than SQLite takes to find it, so rows come as arrays. */
function prepareFinder(connection: BetterSqlite.Database, text: string) {
  const statement = connection.prepare<unknown[], Value[]>(text).raw();
  const names = statement.columns().map(({ name }) => name);
  const blank: Row = Object.fromEntries(names.map((name) => [name, null]));
  function toRow(values: Value[]): Row {
    const row = { ...blank };
    names.forEach((name, index) => (row[name] = values[index] ?? null));
    return row;
  }
  return { statement, toRow };
}

/** The statements of one connection. Their texts come from the code alone, so their number is bounded. */
export class SqliteSql implements Sql {
  readonly #statements = new Map<string, BetterSqlite.Statement>();
  readonly #finders = new Map<string, Finder>();
  readonly skipLocked = "";

  constructor(
    readonly connection: BetterSqlite.Database,
    private readonly clock: () => number,
  ) {}

  prepare(text: string): BetterSqlite.Statement {
    let statement = this.#statements.get(text);
    if (statement === undefined) this.#statements.set(text, (statement = this.connection.prepare(text)));
    return statement;
  }

  #prepareFinder(text: string): Finder {
    let finder = this.#finders.get(text);
    if (finder === undefined) this.#finders.set(text, (finder = prepareFinder(this.connection, text)));
    return finder;
  }

  #runEach(text: string, rows: readonly Row[], columns: string[]): void {
    if (rows.length === 0) return;
    const statement = this.prepare(text);
    for (const row of rows) statement.run(...listValues(row, columns));
  }

  async now(): Promise<number> {
    return this.clock();
  }

  async query<Result>(text: string, values: readonly Value[] = []): Promise<Result[]> {
    const statement = this.prepare(text);
    if (statement.reader) return statement.all(...values) as Result[];
    statement.run(...values);
    return [];
  }

  /** A write transaction holds the whole database, so there is nothing more to lock. */
  async find<Result>(table: string, keys: readonly Row[], { columns = "*" } = {}): Promise<Result[]> {
    if (keys.length === 0) return [];
    const names = listColumns(keys);
    const { statement, toRow } = this.#prepareFinder(
      `SELECT ${columns} FROM ${table} WHERE ${joinEqualities(names, " AND ")}`,
    );
    const found: Result[] = [];
    for (const key of keys) {
      const values = statement.get(...listValues(key, names));
      if (values !== undefined) found.push(toRow(values) as Result);
    }
    return found;
  }

  async insert(table: string, rows: readonly Row[], onConflict?: string): Promise<void> {
    const columns = listColumns(rows);
    const text = `INSERT INTO ${table} (${columns.join()}) VALUES (${columns.map(() => "?").join()})`;
    this.#runEach(onConflict === undefined ? text : `${text} ON CONFLICT ${onConflict}`, rows, columns);
  }

  async update(table: string, key: string, rows: readonly Row[]): Promise<void> {
    const columns = listColumns(rows).filter((column) => column !== key);
    this.#runEach(`UPDATE ${table} SET ${joinEqualities(columns, ", ")} WHERE ${key} = ?`, rows, [...columns, key]);
  }

  async remove(table: string, keys: readonly Row[]): Promise<void> {
    const columns = listColumns(keys);
    this.#runEach(`DELETE FROM ${table} WHERE ${joinEqualities(columns, " AND ")}`, keys, columns);
  }

  announce(): void {
    // SQLite has no other nodes.
  }
}
