// The file into which a backup is written before it gets its name. Its writer holds a lock beside it, which the system
// frees however the process ends. So a later backup can tell an abandoned file from one that is still being written.
import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { StartError } from "../problems/problem.js";
import { tryLock } from "../store/drivers/sqlite/lock.js";

/** Other programs name their files NAME.RANDOM.partial too. */
const LOCK_NAME = /\.waitcond-[0-9a-f]{8}\.partial-lock$/;
/** Where a file system has no locks, SQLite reports every file as locked by another. */
const LOCK_TRIES = 10;

/** The lock's file goes last, so that a kill in between leaves the rest to the next backup. */
function removeFiles(lockFile: string): void {
  const partial = lockFile.replace(/-lock$/, "");
  for (const file of [partial, `${partial}-journal`, lockFile]) rmSync(file, { force: true });
}

/** Gives `write` a name beside `target`, and afterwards removes whatever has that name. */
export function withPartialFile<Result>(target: string, write: (partial: string) => Result): Result {
  for (let tries = 0; tries < LOCK_TRIES; tries++) {
    const partial = `${target}.waitcond-${randomBytes(4).toString("hex")}.partial`;
    const lockFile = `${partial}-lock`;
    const lock = tryLock(lockFile);
    try {
      // Until it is locked, another backup can take a new file for abandoned.
      if (lock !== undefined && existsSync(lockFile)) return write(partial);
    } finally {
      removeFiles(lockFile);
      lock?.close();
    }
  }
  throw new StartError(
    `No file can be locked in ${dirname(target)}. Back up to a local disk, and copy the file from there.`,
  );
}

/** Removes what killed backups have left in a folder, whatever their names were to be. */
export function removeAbandoned(folder: string): void {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (!entry.isFile() || !LOCK_NAME.test(entry.name)) continue;
    const lockFile = join(folder, entry.name);
    let lock;
    try {
      lock = tryLock(lockFile);
      if (lock !== undefined) removeFiles(lockFile);
    } catch {
      // Another user's files are no reason to go without a backup.
    } finally {
      lock?.close();
    }
  }
}
