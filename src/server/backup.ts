// A backup of the SQLite database, taken beside a running server. The file has its name only once it is whole and on disk.
import { closeSync, fsyncSync, linkSync, lstatSync, openSync, renameSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { Worker } from "node:worker_threads";
import type { Config } from "../config/config.js";
import { locateDataFiles } from "../config/data-folder.js";
import { badSetting } from "../config/settings.js";
import { StartError } from "../problems/problem.js";
import { writeBackup } from "../store/drivers/sqlite/backup.js";
import { removeAbandoned, withPartialFile } from "./backup-partial.js";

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

/** Fails if a file of that name came meanwhile, which a plain rename would replace. */
function publish(partial: string, target: string): void {
  try {
    linkSync(partial, target);
  } catch {
    // Network shares often have no hard links. A link is better, since a kill here leaves an empty file.
    createPrivately(target);
    renameSync(partial, target);
  }
}

function write(source: string, target: string) {
  removeAbandoned(dirname(target));
  const counts = withPartialFile(target, (partial) => {
    createPrivately(partial);
    const written = keepSyncing(partial, () => writeBackup(source, partial));
    sync(partial);
    publish(partial, target);
    return written;
  });
  sync(dirname(target));
  return { file: target, bytes: statSync(target).size, ...counts };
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
