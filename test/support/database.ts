// The database that a test file runs on. jest.config.js lists the files that run once on each.
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import BetterSqlite from "better-sqlite3";
import { freshDatabase, queryAt } from "./postgres.js";

export const databaseKind: "sqlite" | "postgres" = globalThis.DATABASE;

export const postgresSettings = (url: string) => ({
  WAITCOND_DATABASE_URL: url,
  WAITCOND_ADMIN_KEY: randomBytes(16).toString("hex"),
});

/** A server's variables for a new, empty database of this run's kind. */
export async function databaseSettings(): Promise<Record<string, string>> {
  return databaseKind === "postgres" ? postgresSettings(await freshDatabase()) : {};
}

/** One statement on a server's database, behind its back. Gives the rows. */
export async function queryBehind(server: { databaseUrl?: string; dataFolder: string }, text: string) {
  if (server.databaseUrl !== undefined) return queryAt(server.databaseUrl, text);
  const connection = new BetterSqlite(join(server.dataFolder, "waitcond.db"));
  try {
    const statement = connection.prepare(text);
    if (statement.reader) return statement.all();
    statement.run();
    return [];
  } finally {
    connection.close();
  }
}
