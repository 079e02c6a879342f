// Opens a SQLite file for one server, with the settings that make each commit durable, and migrates it.
import type BetterSqlite from "better-sqlite3";
import { StartError } from "../../../problems/problem.js";
import type { Database, ReadOnlyDatabase } from "../../database.js";
import { planMigration } from "../migrations.js";
import { SqliteDatabase, SqliteReaders } from "./database.js";
import { connectSqlite } from "./library.js";
import { connectPrivately, tryLock } from "./lock.js";

/** SQLite waits for a lock with its whole thread stopped, so it may not wait long. */
const BUSY_TIMEOUT_MS = 100;
/** A commit that has split a page walks the whole cache, and the system's own cache is nearly as quick. */
const CACHE_KIB = 4000;

/** Waiters are woken in memory, so one file has one server. */
function claim(file: string): BetterSqlite.Database {
  const lock = tryLock(`${file}.lock`);
  if (lock !== undefined) return lock;
  throw new StartError(
    `Another waitcond server is using ${file}. Stop it, choose another WAITCOND_DATA_DIR, or use PostgreSQL for several nodes.`,
  );
}

function migrate(connection: BetterSqlite.Database): void {
  const current = connection.pragma("user_version", { simple: true }) as number;
  const migration = planMigration("sqlite", current);
  if (migration === undefined) return;
  connection
    .transaction(() => connection.exec(migration.script).pragma(`user_version = ${migration.version}`))
    .immediate();
}

/** The file must be open for writing already, in this thread or another. */
export function openSqliteReaders(file: string, clock: () => number = Date.now): ReadOnlyDatabase {
  return new SqliteReaders(() => {
    const connection = connectSqlite(file, { readonly: true, timeout: BUSY_TIMEOUT_MS });
    connection.pragma(`cache_size = -${CACHE_KIB}`);
    return connection;
  }, clock);
}

export function openSqlite(file: string, clock: () => number = Date.now): Database {
  const opened: BetterSqlite.Database[] = [];
  const closeAll = () => opened.toReversed().forEach((each) => each.close());
  try {
    opened.push(claim(file));
    const connection = connectPrivately(file, BUSY_TIMEOUT_MS);
    opened.push(connection);
    connection.pragma("journal_mode = WAL");
    // With WAL the library's default is NORMAL, which loses acknowledged commits at a power cut.
    connection.pragma("synchronous = FULL");
    // On macOS a plain sync leaves the data in the drive's cache. Other systems ignore this.
    connection.pragma("fullfsync = ON");
    connection.pragma("foreign_keys = ON");
    connection.pragma(`cache_size = -${CACHE_KIB}`);
    migrate(connection);
    return new SqliteDatabase(connection, openSqliteReaders(file, clock), clock, closeAll);
  } catch (error) {
    closeAll();
    // Both the file system's errors and SQLite's have a code.
    if (!(error instanceof Error) || !("code" in error)) throw error;
    throw new StartError(`Cannot open ${file}: ${error.message}. Check WAITCOND_DATA_DIR, or restore a backup.`);
  }
}
