import { createRequire } from "node:module";
import { join } from "node:path";
import type { Database } from "../../src/store/database.js";
import { openPostgres } from "../../src/store/postgres/open.js";
import { openSqlite } from "../../src/store/sqlite/open.js";
import type { backends } from "../support/backends.js";
import { onFinish, scratchFolder } from "../support/processes.js";

// Jest loads the library anew for each test file, but its addon once, which would go on throwing the first file's SqliteError.
createRequire(import.meta.url)("better-sqlite3/build/Release/better_sqlite3.node").isInitialized = false;

function closedAtEnd(database: Database) {
  onFinish(() => database.close());
  return database;
}

export const sqliteFile = () => join(scratchFolder(), "waitcond.db");

export const sqliteAt = (file: string, clock?: () => number) => closedAtEnd(openSqlite(file, clock));

export const postgresAt = async (url: string, options = {}) =>
  closedAtEnd(await openPostgres(url, { onError: () => undefined, ...options }));

export async function openStore(backend: (typeof backends)[number], clock?: () => number) {
  const { WAITCOND_DATABASE_URL: url } = await backend.settings();
  return url === undefined ? sqliteAt(sqliteFile(), clock) : postgresAt(url, { clock });
}

/** A row of a table that refers to no other. */
export const row = (id: string, deleted_ms = 1) => ({ id, project: "p", name: "n", deleted_ms });
export const TABLE = "deleted_handles";

export const put = (database: Database, ...ids: string[]) =>
  database.write((sql) =>
    sql.insert(
      TABLE,
      ids.map((id) => row(id)),
    ),
  );

export const storedIds = async (database: Database) =>
  (await database.read((sql) => sql.query<{ id: string }>(`SELECT id FROM ${TABLE} ORDER BY id`))).map(({ id }) => id);
