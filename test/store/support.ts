import { join } from "node:path";
import type { Database } from "../../src/store/database.js";
import { openPostgres } from "../../src/store/drivers/postgres/open.js";
import { openSqlite } from "../../src/store/drivers/sqlite/open.js";
import { databaseKind } from "../support/database.js";
import { freshDatabase } from "../support/postgres.js";
import { onFinish, scratchFolder } from "../support/processes.js";

function closedAtEnd(database: Database) {
  onFinish(() => database.close());
  return database;
}

export const sqliteFile = () => join(scratchFolder(), "waitcond.db");

export const sqliteAt = (file: string, clock?: () => number) => closedAtEnd(openSqlite(file, clock));

export const postgresAt = async (url: string, options = {}) =>
  closedAtEnd(await openPostgres(url, { onError: () => undefined, ...options }));

/** A new, empty database of this run's kind. */
export async function openStore(clock?: () => number) {
  return databaseKind === "sqlite" ? sqliteAt(sqliteFile(), clock) : postgresAt(await freshDatabase(), { clock });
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
