// The two databases, for suites that are written once:
//   for (const backend of backends) backend.describe(`on ${backend.name}`, () => { … startServer(await backend.settings()) … });
import { randomBytes } from "node:crypto";
import { describeWithPostgres, freshDatabase } from "./postgres.js";

export const postgresSettings = (url: string) => ({
  WAITCOND_DATABASE_URL: url,
  WAITCOND_ADMIN_KEY: randomBytes(16).toString("hex"),
});

/** `settings` gives the variables for a new, empty database. */
export const backends = [
  { name: "SQLite", describe, settings: async (): Promise<Record<string, string>> => ({}) },
  {
    name: "PostgreSQL",
    describe: describeWithPostgres(),
    settings: async (): Promise<Record<string, string>> => postgresSettings(await freshDatabase()),
  },
];
