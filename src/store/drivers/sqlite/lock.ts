// A lock on a file, which the system frees however the process ends. Node has none, so it is SQLite's.
import { closeSync, existsSync, openSync } from "node:fs";
import type BetterSqlite from "better-sqlite3";
import { connectSqlite, isSqliteError } from "./library.js";

/** SQLite gives its journal files the permissions of the database, so making that one private covers them all. */
export function connectPrivately(file: string, timeout: number): BetterSqlite.Database {
  // Closing any descriptor of a file drops this process's locks on it, so an existing file is left alone.
  if (!existsSync(file)) closeSync(openSync(file, "a", 0o600));
  return connectSqlite(file, { timeout });
}

/** Makes the file if need be, and holds it until `close`. Gives undefined while another process does. */
export function tryLock(file: string): BetterSqlite.Database | undefined {
  const lock = connectPrivately(file, 0);
  try {
    return lock.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
  } catch (error) {
    lock.close();
    if (isSqliteError(error) && error.code === "SQLITE_BUSY") return undefined;
    throw error;
  }
}
