// The database that a test file runs on. jest.config.js lists the files that run once on each.
import { randomBytes } from "node:crypto";
import { freshDatabase } from "./postgres.js";

export const databaseKind: "sqlite" | "postgres" = globalThis.DATABASE;

export const postgresSettings = (url: string) => ({
  WAITCOND_DATABASE_URL: url,
  WAITCOND_ADMIN_KEY: randomBytes(16).toString("hex"),
});

/** A server's variables for a new, empty database of this run's kind. */
export async function databaseSettings(): Promise<Record<string, string>> {
  return databaseKind === "postgres" ? postgresSettings(await freshDatabase()) : {};
}
