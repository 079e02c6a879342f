import BetterSqlite from "better-sqlite3";
import { Unavailable, type ChangeListener, type Database, type Sql } from "../database.js";
import { SqliteSql } from "./sql.js";

/** Faults of the disk or the file, as against faults of a statement. */
const PASSING = /^SQLITE_(BUSY|LOCKED|FULL|IOERR|CANTOPEN|READONLY|NOMEM|PROTOCOL)/;

/** One connection, on which transactions take turns. Each awaits only settled promises, so none waits on I/O. */
export class SqliteDatabase implements Database {
  readonly kind = "sqlite";
  readonly #sql: SqliteSql;
  readonly #listeners: ChangeListener[] = [];
  #last: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly connection: BetterSqlite.Database,
    clock: () => number,
    private readonly release: () => void,
  ) {
    this.#sql = new SqliteSql(connection, clock);
  }

  write<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result> {
    return this.#inTurn(() => this.#transact("BEGIN IMMEDIATE", work));
  }

  read<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result> {
    return this.#inTurn(() => this.#transact("BEGIN", work));
  }

  /** Rewrites the schema's version, since only a real write finds out that the disk is full. */
  async check(): Promise<void> {
    await this.write(async (sql) => {
      const [row] = await sql.query<{ user_version: number }>("PRAGMA user_version");
      this.connection.pragma(`user_version = ${String(row?.user_version)}`);
    });
  }

  onChange(listener: ChangeListener): void {
    this.#listeners.push(listener);
  }

  close(): Promise<void> {
    return this.#inTurn(this.release);
  }

  #inTurn<Result>(task: () => Result | Promise<Result>): Promise<Result> {
    const result = this.#last.then(task);
    this.#last = result.catch(() => undefined);
    return result;
  }

  async #transact<Result>(begin: string, work: (sql: Sql) => Promise<Result>): Promise<Result> {
    if (!this.connection.open) throw new Unavailable("The server is stopping.");
    const sql = this.#sql;
    sql.changed = [];
    let result: Result;
    try {
      sql.prepared(begin).run();
      result = await work(sql);
      sql.prepared("COMMIT").run();
    } catch (error) {
      if (this.connection.inTransaction) sql.prepared("ROLLBACK").run();
      const passing = error instanceof BetterSqlite.SqliteError && PASSING.test(error.code);
      throw passing ? new Unavailable(`SQLite says: ${error.message}.`, error) : error;
    }
    if (sql.changed.length > 0) for (const listener of this.#listeners) listener(sql.changed);
    return result;
  }
}
