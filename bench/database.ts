// The server's database as the benchmark sees it from outside, the same for SQLite and PostgreSQL.
import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { defer, makeScratchFolder } from "./cleanup.js";
import BetterSqlite from "./sqlite.js";

const MIB = 2 ** 20;

export interface Database {
  /** The server's data folder. */
  readonly folder: string;
  /** It is undefined for SQLite. */
  readonly url?: string;
  /** SQL for 32 random hexadecimal digits. */
  readonly randomHex: string;
  /** SQL for the `table_name` and `column_name` of every column that an insert can set. */
  readonly columns: string;
  /** Gives the rows of a query, each as the list of its values. */
  read(query: string): Promise<unknown[][]>;
  /** Gives its size on disk: with SQLite's write-ahead log, and without PostgreSQL's, which the whole server shares. */
  readMiB(): Promise<number>;
  /** Runs the statements in one transaction, and leaves the database at rest. The server must be stopped. */
  write(statements: readonly string[]): Promise<void>;
}

export async function readNumber(database: Database, query: string): Promise<number> {
  return Number((await database.read(query))[0]?.[0]);
}

export function querySqlite(file: string, query: string): unknown[][] {
  const reader = new BetterSqlite(file, { readonly: true });
  try {
    return reader.prepare(query).raw().all() as unknown[][];
  } finally {
    reader.close();
  }
}

function createSqlite(): Database {
  const folder = makeScratchFolder();
  const file = join(folder, "waitcond.db");
  return {
    folder,
    randomHex: "lower(hex(randomblob(16)))",
    columns: `SELECT tables.name AS table_name, columns.name AS column_name
      FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns WHERE tables.type = 'table'`,
    read: (query) => Promise.resolve(querySqlite(file, query)),
    readMiB() {
      const readBytes = (path: string) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
      return Promise.resolve((readBytes(file) + readBytes(`${file}-wal`)) / MIB);
    },
    write(statements) {
      const writer = new BetterSqlite(file);
      try {
        writer.exec(["PRAGMA cache_size = -1000000", "BEGIN", ...statements, "COMMIT"].join(";"));
      } finally {
        writer.close();
      }
      return Promise.resolve();
    },
  };
}

/** The connection is closed when the scenario ends. */
export async function connectPostgres(url: string): Promise<pg.Client> {
  // A broken connection also fails the next query, which is where it is reported.
  const client = new pg.Client(url).on("error", () => undefined);
  await client.connect();
  defer(() => client.end());
  return client;
}

async function createPostgres(serverUrl: string): Promise<Database> {
  const admin = await connectPostgres(serverUrl);
  const name = `waitcond_bench_${randomBytes(4).toString("hex")}`;
  await admin.query(`CREATE DATABASE ${name}`);
  defer(() => admin.query(`DROP DATABASE ${name} WITH (FORCE)`));
  const url = Object.assign(new URL(serverUrl), { pathname: name }).href;
  const client = await connectPostgres(url);
  const read = async (text: string) => (await client.query<unknown[]>({ text, rowMode: "array" })).rows;
  const isSuperuser = (await read("SHOW is_superuser"))[0]?.[0] === "on";
  return {
    folder: makeScratchFolder(),
    url,
    randomHex: "md5(random()::text)",
    columns: `SELECT table_name, column_name FROM information_schema.columns
      JOIN information_schema.tables USING (table_schema, table_name)
      WHERE table_schema = current_schema() AND table_type = 'BASE TABLE' AND is_generated = 'NEVER'`,
    read,
    readMiB: async () => Number((await read("SELECT pg_database_size(current_database())"))[0]?.[0]) / MIB,
    async write(statements) {
      // Checking the foreign keys row by row would take most of the time, and only a superuser may skip it.
      const hurry = isSuperuser ? ["SET LOCAL session_replication_role = replica"] : [];
      const moveSequence = "SELECT setval(pg_get_serial_sequence('handles', 'pk'), max(pk)) FROM handles";
      await client.query(["BEGIN", ...hurry, ...statements, moveSequence, "COMMIT"].join(";"));
      // Otherwise the planner would not know the tables, and this upkeep would fall into the measurement.
      await client.query("VACUUM ANALYZE");
      if (isSuperuser) await client.query("CHECKPOINT");
    },
  };
}

/** Makes an empty database that is removed when the scenario ends: on that PostgreSQL server, or else in SQLite. */
export function createDatabase(postgresUrl?: string): Promise<Database> {
  return postgresUrl === undefined ? Promise.resolve(createSqlite()) : createPostgres(postgresUrl);
}
