// Says where the data folder is, and what it holds.
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";

/** The default is `waitcond` under the XDG data folder. The specification says to ignore a relative XDG_DATA_HOME. */
export function findDefaultDataFolder(env: NodeJS.ProcessEnv): string {
  const base = env.XDG_DATA_HOME ?? "";
  return join(isAbsolute(base) ? base : join(homedir(), ".local", "share"), "waitcond");
}

/** Gives the paths in a data folder. The last two are how the CLI of the same user finds the server. */
export function locateDataFiles(folder: string) {
  return {
    database: join(folder, "waitcond.db"),
    adminKey: join(folder, "admin-key"),
    /** This file holds where the server last listened, in the form of WAITCOND_URL. */
    url: join(folder, "url"),
  };
}
