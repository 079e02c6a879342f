import { StartError } from "../../problems/start-error.js";
import type { Database } from "../database.js";
import { migrationsAfter } from "../migrations.js";
import { Changes } from "./changes.js";
import { Connection, cut, LIMIT_IDLING } from "./connection.js";
import { PostgresDatabase, type PostgresOptions } from "./database.js";
import { faultOf } from "./faults.js";

/** The bytes of "waitcond" as a number. */
const MIGRATION_LOCK = Buffer.from("waitcond").readBigInt64BE();
/** SQL_ASCII stores whatever bytes it is given. Any other encoding would refuse some senders' text. */
const ENCODINGS = ["UTF8", "SQL_ASCII"];

/** All in one transaction, under a lock that ends with it. Of nodes that start together, one does the work. */
async function migrate(connection: Connection): Promise<void> {
  // Time limits that the role or the database sets are meant for requests. Another node's migration may take longer.
  await connection.query(
    `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0; ${LIMIT_IDLING};
     SELECT pg_advisory_xact_lock(${String(MIGRATION_LOCK)})`,
  );
  const { rows: facts } = await connection.query<{ encoding: string; known: boolean }>(
    "SELECT current_setting('server_encoding') AS encoding, to_regclass('waitcond_schema') IS NOT NULL AS known",
  );
  const { encoding = "", known = false } = facts[0] ?? {};
  if (!ENCODINGS.includes(encoding))
    throw new StartError(`The PostgreSQL database's encoding is ${encoding}. Create one with ENCODING 'UTF8'.`);
  if (!known)
    await connection.query(
      "CREATE TABLE waitcond_schema AS SELECT 0 AS version; ALTER TABLE waitcond_schema ADD PRIMARY KEY (version)",
    );
  const { rows } = await connection.query<{ version: number }>("SELECT version FROM waitcond_schema");
  for (const { version, script } of migrationsAfter("postgres", rows[0]?.version ?? 0)) {
    await connection.query(script);
    await connection.query("UPDATE waitcond_schema SET version = $1", [version]);
  }
  await connection.query("COMMIT");
}

function connectionTo(url: string): Connection {
  try {
    return new Connection({ connectionString: url });
  } catch (error) {
    const { message, syscall } = error as NodeJS.ErrnoException;
    const hint =
      syscall === undefined
        ? "Write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any / ? # % in the password percent-encoded."
        : "Check the files that sslrootcert, sslcert and sslkey name.";
    throw new StartError(`WAITCOND_DATABASE_URL cannot be used: ${message}. ${hint}`);
  }
}

function explain(error: unknown): string {
  const { message } = faultOf(error);
  // The driver's words for a password that was never given.
  if (message.includes("client password must be"))
    return "PostgreSQL asks for a password. Put it in WAITCOND_DATABASE_URL or in PGPASSWORD.";
  return `${message} Check WAITCOND_DATABASE_URL.`;
}

export async function openPostgres(url: string, options: PostgresOptions): Promise<Database> {
  const connection = connectionTo(url);
  try {
    await connection.connect();
    await migrate(connection);
    await connection.end();
  } catch (error) {
    cut(connection);
    if (error instanceof StartError) throw error;
    throw new StartError(`Cannot open the database at ${connection.host}:${connection.port}. ${explain(error)}`);
  }
  const changes = new Changes(url, options.onError);
  await changes.listen();
  return new PostgresDatabase(url, changes, options);
}
