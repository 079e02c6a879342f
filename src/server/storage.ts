// Opens the engine on the database that the configuration names, and looks after the data folder.
import { accessSync, constants, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { newApiKey } from "../auth/api-keys.js";
import { checkAdminKey, type Config } from "../config/config.js";
import { locateDataFiles } from "../config/data-folder.js";
import { badSetting } from "../config/settings.js";
import type { Engine } from "../engine/engine.js";
import { openPostgresEngine, openSqliteEngine } from "../engine/open.js";
import { StartError } from "../problems/problem.js";
import type { Log } from "../service/telemetry/log.js";

/** Tells a fault of the file system as one of the setting. */
function inDataFolder<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    if (error instanceof StartError || !(error instanceof Error) || !("syscall" in error)) throw error;
    throw badSetting("dataDir", `must be a folder that this user can write to: ${error.message}`);
  }
}

export function openEngine({ databaseUrl, dataFolder }: Config, log: Log, clock?: () => number): Promise<Engine> {
  if (databaseUrl !== undefined) {
    const onError = ({ message }: Error) => log.warn({ event: "storage_unavailable", detail: message });
    return openPostgresEngine(databaseUrl, { clock, onError });
  }
  inDataFolder(() => {
    mkdirSync(dataFolder, { recursive: true, mode: 0o700 });
    accessSync(dataFolder, constants.W_OK);
  });
  return openSqliteEngine(locateDataFiles(dataFolder).database, clock);
}

/** Gives the key that was given, or else the data folder's, which is made if need be. */
export function loadAdminKey({ adminKey, dataFolder }: Config): string {
  if (adminKey !== undefined) return adminKey;
  const file = locateDataFiles(dataFolder).adminKey;
  return inDataFolder(() => {
    if (!existsSync(file)) writeFileSync(file, `${newApiKey()}\n`, { mode: 0o600, flush: true });
    return checkAdminKey(readFileSync(file, "utf8").trim());
  });
}

/** Leaves the server's address where the CLI of the same user looks. On PostgreSQL a node keeps nothing. */
export function writeUrlFile({ databaseUrl, dataFolder }: Config, url: string): void {
  if (databaseUrl === undefined)
    inDataFolder(() => writeFileSync(locateDataFiles(dataFolder).url, `${url}\n`, { mode: 0o600 }));
}
