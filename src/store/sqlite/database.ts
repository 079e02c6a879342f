import BetterSqlite from "better-sqlite3";
import { tellAfterCommit } from "../after-commit.js";
import { NoRoom, ROOM_BYTES, Unavailable, type ChangeListener, type Database, type Sql } from "../database.js";
import { SqliteSql } from "./sql.js";

/** Faults of the disk or the file, as against faults of a statement. */
const PASSING = /^SQLITE_(BUSY|LOCKED|FULL|IOERR|CANTOPEN|READONLY|NOMEM|PROTOCOL)/;
/** A quota or a limit on a file's size comes as IOERR. */
const NO_ROOM = /^SQLITE_(FULL|IOERR)/;

/** An error of the commit itself is no proof of a rollback, whatever its code. */
function faultOf(error: unknown, isOfCommit: boolean): unknown {
  if (!(error instanceof BetterSqlite.SqliteError)) return error;
  const detail = `SQLite says: ${error.message}.`;
  if (NO_ROOM.test(error.code)) return new NoRoom(detail, error);
  return isOfCommit || PASSING.test(error.code) ? new Unavailable(detail, error) : error;
}

/** One connection, on which transactions take turns. Each awaits only settled promises, so none waits on I/O. */
export class SqliteDatabase implements Database {
  readonly kind = "sqlite";
  readonly #sql: SqliteSql;
  readonly #listeners: ChangeListener[] = [];
  #last: Promise<unknown> = Promise.resolve();
  #hasRoom = false;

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

  /** Rewrites the schema's version, since only a real write finds out that the file is locked or read-only. */
  check(): Promise<void> {
    return this.write(async (sql) => {
      if (!this.#hasRoom) this.#tryRoom();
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

  /** Writes so much more than the cache holds that the rest goes to the disk, and takes it back. */
  #tryRoom(): void {
    const cacheKib = -(this.connection.pragma("cache_size", { simple: true }) as number);
    this.connection.exec(`CREATE TABLE room AS SELECT zeroblob(${cacheKib * 1024 + ROOM_BYTES}); ROLLBACK`);
    this.connection.exec("BEGIN IMMEDIATE");
    this.#hasRoom = true;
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
    let isCommitting = false;
    try {
      sql.prepared(begin).run();
      result = await work(sql);
      isCommitting = true;
      sql.prepared("COMMIT").run();
    } catch (error) {
      if (this.connection.inTransaction) sql.prepared("ROLLBACK").run();
      const fault = faultOf(error, isCommitting);
      if (fault instanceof NoRoom) this.#hasRoom = false;
      throw fault;
    }
    if (sql.changed.length > 0) tellAfterCommit(this.#listeners, sql.changed);
    return result;
  }
}
