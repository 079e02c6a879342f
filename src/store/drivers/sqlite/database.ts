// Transactions on SQLite. Writes take turns on one connection, and reads have connections of their own.
import { statSync } from "node:fs";
import type BetterSqlite from "better-sqlite3";
import {
  NoRoom,
  ROOM_BYTES,
  Unavailable,
  type Database,
  type ReadOnlyDatabase,
  type Work,
  type WriteOptions,
} from "../../database.js";
import { isSqliteError } from "./library.js";
import { SqliteSql } from "./sql.js";
import { TaskQueue } from "./task-queue.js";

/** These are faults of the disk or the file, as against faults of a statement. */
const TRANSIENT = /^SQLITE_(BUSY|LOCKED|FULL|IOERR|CANTOPEN|READONLY|NOMEM|PROTOCOL)/;
/** A quota or a limit on a file's size comes as IOERR. */
const NO_ROOM = /^SQLITE_(FULL|IOERR)/;

/** A long read pauses between its pages, and short ones use another connection meanwhile. */
const READ_CONNECTIONS = 4;
/** The write-ahead log passes this only while a long reader, such as a backup, keeps it from being reused. */
const WAL_LIMIT_BYTES = 64 * 1024 * 1024;

/**
 * A commit that finds this many pages in the log copies them into the database's file, and every write waits for that.
 * Signals put it off, since the longer the log, the more pages are copied only once. Other work does it in small steps.
 */
const CHECKPOINT_PAGES = { signals: 8000, high: 8000, normal: 500 };

/** An error of the commit itself is no proof of a rollback, whatever its code. */
function toFault(error: unknown, isOfCommit = false): unknown {
  if (!isSqliteError(error)) return error;
  const detail = `SQLite says: ${error.message}.`;
  if (NO_ROOM.test(error.code)) return new NoRoom(detail, error);
  return isOfCommit || TRANSIENT.test(error.code) ? new Unavailable(detail, error) : error;
}

async function transact<Result>(sql: SqliteSql, begin: string, work: Work<Result>): Promise<Result> {
  let isCommitting = false;
  try {
    sql.prepare(begin).run();
    const result = await work(sql);
    isCommitting = true;
    sql.prepare("COMMIT").run();
    return result;
  } catch (error) {
    if (sql.connection.inTransaction) sql.prepare("ROLLBACK").run();
    throw toFault(error, isCommitting);
  }
}

export class SqliteReaders implements ReadOnlyDatabase {
  readonly #queue = new TaskQueue(READ_CONNECTIONS);
  readonly #idle: SqliteSql[] = [];

  constructor(
    private readonly connect: () => BetterSqlite.Database,
    private readonly clock: () => number,
  ) {}

  read<Result>(work: Work<Result>): Promise<Result> {
    return this.#queue.run(() => {
      const sql = this.#idle.pop() ?? this.#open();
      return transact(sql, "BEGIN", work).finally(() => this.#idle.push(sql));
    });
  }

  async close(): Promise<void> {
    await this.#queue.close();
    for (const { connection } of this.#idle.splice(0)) connection.close();
  }

  #open(): SqliteSql {
    try {
      return new SqliteSql(this.connect(), this.clock);
    } catch (error) {
      throw toFault(error);
    }
  }
}

export class SqliteDatabase implements Database {
  readonly #sql: SqliteSql;
  readonly #queue = new TaskQueue(1);
  #hasRoom = false;
  #checkpointPages = 0;

  constructor(
    private readonly connection: BetterSqlite.Database,
    private readonly readers: ReadOnlyDatabase,
    clock: () => number,
    private readonly release: () => void,
  ) {
    this.#sql = new SqliteSql(connection, clock);
  }

  write<Result>(work: Work<Result>, { priority = "normal" }: WriteOptions = {}): Promise<Result> {
    return this.#queue.run(() => this.#write(work, CHECKPOINT_PAGES[priority]), priority !== "normal");
  }

  read<Result>(work: Work<Result>): Promise<Result> {
    return this.readers.read(work);
  }

  /** Rewrites the schema's version, since only a real write finds out that the file is locked or read-only. */
  check(): Promise<void> {
    const tryWriting: Work<void> = async (sql) => {
      if (!this.#hasRoom) this.#checkFreeSpace();
      const [row] = await sql.query<{ user_version: number }>("PRAGMA user_version");
      this.connection.pragma(`user_version = ${String(row?.user_version)}`);
    };
    return this.write(tryWriting, { priority: "high" });
  }

  /** Empties a write-ahead log that has grown, unless a reader still needs it. SQLite never shrinks the file itself. */
  reclaimSpace(): Promise<void> {
    const { connection } = this;
    return this.#queue.run(() => {
      if ((statSync(`${connection.name}-wal`, { throwIfNoEntry: false })?.size ?? 0) <= WAL_LIMIT_BYTES) return;
      const busyTimeoutMs = connection.pragma("busy_timeout", { simple: true }) as number;
      connection.pragma("busy_timeout = 0");
      try {
        connection.pragma("wal_checkpoint(TRUNCATE)");
      } catch (error) {
        throw toFault(error);
      } finally {
        connection.pragma(`busy_timeout = ${busyTimeoutMs}`);
      }
    });
  }

  onRemoteChange(): void {
    // SQLite has no other nodes.
  }

  /** The writer closes last, since only it can move the log into the database's file. */
  async close(): Promise<void> {
    await Promise.all([this.readers.close(), this.#queue.close()]);
    this.release();
  }

  async #write<Result>(work: Work<Result>, checkpointPages: number): Promise<Result> {
    if (checkpointPages !== this.#checkpointPages) this.connection.pragma(`wal_autocheckpoint = ${checkpointPages}`);
    this.#checkpointPages = checkpointPages;
    try {
      return await transact(this.#sql, "BEGIN IMMEDIATE", work);
    } catch (error) {
      if (error instanceof NoRoom) this.#hasRoom = false;
      throw error;
    }
  }

  /** Finds out whether the disk has room: it writes more than the cache holds, so that the rest goes to disk, and rolls back. */
  #checkFreeSpace(): void {
    const cacheKib = -(this.connection.pragma("cache_size", { simple: true }) as number);
    this.connection.exec(`CREATE TABLE room AS SELECT zeroblob(${cacheKib * 1024 + ROOM_BYTES}); ROLLBACK`);
    this.connection.exec("BEGIN IMMEDIATE");
    this.#hasRoom = true;
  }
}
