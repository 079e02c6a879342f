import { StartError } from "../../../problems/problem.js";
import { Unavailable, type Database } from "../../database.js";
import { planMigration } from "../migrations.js";
import { Notifier } from "./notifier.js";
import { Connection, cut, LIMIT_IDLING } from "./connection.js";
import { PostgresDatabase, type PostgresOptions } from "./database.js";
import { toFault } from "./faults.js";
import { Target } from "./target.js";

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
  const migration = planMigration("postgres", rows[0]?.version ?? 0);
  if (migration !== undefined) {
    await connection.query(migration.script);
    await connection.query("UPDATE waitcond_schema SET version = $1", [migration.version]);
  }
  await connection.query("COMMIT");
}

/** Node's codes for a certificate that is not trusted, or is another host's. */
const UNTRUSTED = /CERT|^UNABLE_TO_/;
const INSUFFICIENT_PRIVILEGE = "42501";

function explain(error: unknown, { tls }: Target): string {
  const { message } = toFault(error);
  if (tls !== undefined && message.includes("does not support SSL"))
    return `It offers no TLS, which ${tls.askedBy} asks for. Turn TLS on there, or ask for plain text with sslmode=disable.`;
  if (tls !== undefined && UNTRUSTED.test((error as NodeJS.ErrnoException).code ?? ""))
    return `${message} With ${tls.askedBy}, waitcond verifies the certificate and its host name. Name its authority in sslrootcert.`;
  if ((error as NodeJS.ErrnoException).code === INSUFFICIENT_PRIVILEGE)
    return `${message} waitcond creates and changes its own tables, so its user must own the database or the schema.`;
  return message;
}

/** Migrates through the first host that takes a connection. */
async function reach(target: Target): Promise<void> {
  const failures = [];
  while (failures.length < target.addresses.length) {
    const connection = new Connection(target);
    let connected = false;
    try {
      await connection.connect();
      connected = true;
      await migrate(connection);
      await connection.end();
      return;
    } catch (error) {
      cut(connection);
      if (error instanceof StartError) throw error;
      failures.push(`Cannot open the database at ${connection.host}:${connection.port}. ${explain(error, target)}`);
      if (connected) break;
    }
  }
  throw new StartError(`${failures.join(" ")} Check WAITCOND_DATABASE_URL.`);
}

export async function openPostgres(url: string, options: PostgresOptions): Promise<Database> {
  const target = new Target(url, options.env ?? process.env);
  await reach(target);
  const notifier = new Notifier(target, options.onError);
  await notifier.listen();
  const database = new PostgresDatabase(target, notifier, options);
  await database.watchStandby().catch(async (error: unknown) => {
    await database.close();
    throw error instanceof Unavailable ? new StartError(`Cannot open the database. ${error.message}`) : error;
  });
  return database;
}
