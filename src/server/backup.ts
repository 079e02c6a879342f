// A backup of the SQLite database, taken beside a running server. The file has its name only once it is whole and on disk.
import { randomBytes } from "node:crypto";
import { closeSync, fsyncSync, lstatSync, openSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { Worker } from "node:worker_threads";
import type { Config } from "../config/config.js";
import { locateDataFiles } from "../config/data-folder.js";
import { badSetting } from "../config/settings.js";
import { StartError } from "../problems/problem.js";
import { writeBackup } from "../store/drivers/sqlite/backup.js";

/** Fails if there is anything of that name. */
const createPrivately = (file: string) => closeSync(openSync(file, "wx", 0o600));

function sync(path: string): void {
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

function keepSyncing<Result>(file: string, work: () => Result): Result {
  const done = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  // The backup is synced again at its end, so it does not matter if this thread fails.
  new Worker(new URL("backup-sync.js", import.meta.url), { workerData: { file, done } }).on("error", () => undefined);
  try {
    return work();
  } finally {
    Atomics.store(done, 0, 1);
  }
}

function checkEnds(source: string, target: string): void {
  if (statSync(source, { throwIfNoEntry: false }) === undefined) {
    const fix = "For a server on PostgreSQL, use pg_dump.";
    throw badSetting("dataDir", `must be a server's data folder, and there is no ${source}. ${fix}`);
  }
  if (lstatSync(target, { throwIfNoEntry: false }) !== undefined)
    throw new StartError(`${target} exists already, and a backup replaces nothing. Name a new file.`);
  if (statSync(dirname(target), { throwIfNoEntry: false }) === undefined)
    throw new StartError(`There is no folder ${dirname(target)}. Make it first.`);
  if (target.startsWith(`${source}-`))
    throw new StartError(`SQLite could take ${target} for the database's journal. Choose another name.`);
}

function write(source: string, target: string) {
  const partial = `${target}.${randomBytes(4).toString("hex")}.partial`;
  createPrivately(partial);
  try {
    const counts = keepSyncing(partial, () => writeBackup(source, partial));
    sync(partial);
    // A rename would replace a file that came meanwhile, and network shares often have no hard links.
    createPrivately(target);
    renameSync(partial, target);
    sync(dirname(target));
    return { file: target, bytes: statSync(target).size, ...counts };
  } finally {
    for (const left of [partial, `${partial}-journal`]) rmSync(left, { force: true });
  }
}

export function backUp({ dataFolder, databaseUrl }: Pick<Config, "dataFolder" | "databaseUrl">, file: string) {
  if (databaseUrl !== undefined)
    throw badSetting("databaseUrl", "selects PostgreSQL, and this command backs up SQLite alone. Use pg_dump.");
  const [source, target] = [locateDataFiles(dataFolder).database, resolve(file)];
  try {
    checkEnds(source, target);
    return write(source, target);
  } catch (error) {
    // Both the file system's errors and SQLite's have a code.
    if (!(error instanceof Error) || !("code" in error)) throw error;
    throw new StartError(`Cannot back up ${source} to ${target}: ${error.message}`);
  }
}
