import { existsSync } from "node:fs";
import type { Config } from "../config/config.js";
import { locateDataFiles } from "../config/data-folder.js";
import { badSetting } from "../config/settings.js";
import { StartError } from "../problems/problem.js";
import { copyDatabase } from "../store/copy.js";
import { Unavailable } from "../store/database.js";
import { openPostgres } from "../store/drivers/postgres/open.js";
import { openSqlite } from "../store/drivers/sqlite/open.js";

/** Holds the SQLite file as a server does, so no server can take a signal that the copy would lack. */
export async function copyToPostgres({ dataFolder, databaseUrl }: Pick<Config, "dataFolder" | "databaseUrl">) {
  const file = locateDataFiles(dataFolder).database;
  if (databaseUrl === undefined) throw badSetting("databaseUrl", "must name the PostgreSQL database to copy into.");
  if (!existsSync(file)) throw badSetting("dataDir", `must be a server's data folder, and there is no ${file}.`);
  const sqlite = openSqlite(file);
  try {
    // Whatever would go wrong in the background also fails the copy itself.
    const postgres = await openPostgres(databaseUrl, { onError: () => undefined });
    return await copyDatabase(sqlite, postgres).finally(() => postgres.close());
  } catch (error) {
    throw error instanceof Unavailable
      ? new StartError(`${error.message} A copy is all or nothing: run it again.`)
      : error;
  } finally {
    await sqlite.close();
  }
}
