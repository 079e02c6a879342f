// Fills a stopped server's database with copies of rows that the server wrote, since the API would take up to an hour.
// Tables and columns are looked up, so this works on the schema of any build.
import { readNumber, type Database } from "./database.js";

/** SQL for some columns of the copies, in which `n` counts from 1. */
type Changes = Record<string, string>;

const DAY_MS = 86_400_000;
/** This is the time allowed for starting the server and warming it up. */
const START_MS = 6000;

async function buildCopyStatement(
  database: Database,
  table: string,
  where: string,
  copies: number,
  changes: Changes,
): Promise<string> {
  const query = `SELECT column_name FROM (${database.columns}) AS columns WHERE table_name = '${table}'`;
  const columns = (await database.read(query)).flat().map(String);
  return `WITH RECURSIVE numbers(n) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT n + 1 FROM numbers WHERE n < ${copies})
    INSERT INTO ${table} (${columns.join()}) SELECT ${columns.map((column) => changes[column] ?? column).join()}
    FROM numbers CROSS JOIN ${table} WHERE ${where}`;
}

const findKey = (database: Database, name: string) =>
  readNumber(database, `SELECT pk FROM handles WHERE project = 'default' AND name = '${name}'`);

/**
 * Makes so many copies of each named handle, with all the rows that belong to it. Copies of different handles take
 * turns in age. Gives the range of the copies' keys, as SQL.
 */
export async function copyHandles(database: Database, names: readonly string[], copies: number): Promise<string> {
  const last = await readNumber(database, "SELECT max(pk) FROM handles");
  const parts = await database.read(
    `SELECT table_name FROM (${database.columns}) AS columns WHERE column_name = 'handle_pk'`,
  );
  const randomId = `substr(${database.randomHex}, 1, 16)`;
  const statements = [];
  for (const [turn, name] of names.entries()) {
    const original = await findKey(database, name);
    const pk = `${last + turn + 1} + (n - 1) * ${names.length}`;
    const identity = { pk, id: database.randomHex, name: `'wait-' || ${randomId}` };
    statements.push(await buildCopyStatement(database, "handles", `pk = ${original}`, copies, identity));
    for (const table of parts.flat().map(String)) {
      const changes = { handle_pk: pk, ...(table === "tokens" && { id: randomId }) };
      statements.push(await buildCopyStatement(database, table, `handle_pk = ${original}`, copies, changes));
    }
    statements.push(
      `INSERT INTO census (project, state, handles) SELECT project, state, ${copies} FROM handles WHERE pk = ${original}`,
    );
  }
  await database.write(statements);
  return `BETWEEN ${last + 1} AND ${last + copies * names.length}`;
}

/** The columns that hold a moment, and those that the server derives it from: a day's `timeout`, or a day's `keep`. */
const MOMENTS = {
  deadline: { at: ["deadline_ms", "due_ms"], from: ["timeout_from_ms"] },
  expiry: { at: ["expires_ms"], from: ["settled_ms", "touched_ms"] },
};

/** Retention keeps a handle whose tally has news from the last minute, as a snapshot for its waiters. */
async function backdateTally(database: Database, name: string, toMs: number): Promise<string> {
  const rows = await database.read(`SELECT tally FROM handles WHERE pk = ${await findKey(database, name)}`);
  return JSON.stringify({ ...(JSON.parse(String(rows[0]?.[0])) as object), lastSignalMs: toMs, concludedMs: toMs });
}

/** Makes copies of a handle that all reach their deadline, or their expiry, in one millisecond some seconds from now. */
export async function copyHandlesDue(
  database: Database,
  name: string,
  copies: number,
  moment: keyof typeof MOMENTS,
): Promise<{ keys: string; dueMs: number }> {
  const startMs = Date.now();
  const keys = await copyHandles(database, [name], copies);
  // Changing the copies takes less time than making them did, however fast the machine is.
  const copyingMs = Date.now() - startMs;
  const dueMs = Date.now() + copyingMs + START_MS;
  const { at, from } = MOMENTS[moment];
  const changes = [
    ...at.map((column) => `${column} = ${dueMs}`),
    ...from.map((column) => `${column} = ${dueMs - DAY_MS}`),
  ];
  if (moment === "expiry") changes.push(`tally = '${await backdateTally(database, name, dueMs - DAY_MS)}'`);
  await database.write([`UPDATE handles SET ${changes.join()} WHERE pk ${keys}`]);
  return { keys, dueMs };
}

/** The ids of seeded signals are distinct, of one length and in no order. */
const ID = { least: 1_000_000_000, factor: 2_654_435_761, modulus: 2 ** 32 };

export const makeSeededId = (number: number) => `vm-${ID.least + ((number * ID.factor) % ID.modulus)}`;

/** Copies a handle's only signal, a success from seeded id 0, to the seeded ids from 1 on. It must not fill the handle. */
export async function copySignal(database: Database, name: string, copies: number): Promise<void> {
  const pk = await findKey(database, name);
  const id = `'vm-' || (${ID.least} + n * ${ID.factor} % ${ID.modulus})`;
  const entry = `replace(replace(entry, '${makeSeededId(0)}', ${id}), '"received":1,', '"received":' || (n + 1) || ',')`;
  const [tally, lanes] = (await database.read(`SELECT tally, lanes FROM handles WHERE pk = ${pk}`))
    .flat()
    .map((json) => JSON.parse(String(json)) as { bytes?: number });
  const signals = copies + 1;
  await database.write([
    await buildCopyStatement(database, "signals", `handle_pk = ${pk}`, copies, { id }),
    await buildCopyStatement(database, "events", `handle_pk = ${pk} AND lane = 'result'`, copies, {
      seq: "seq + n",
      entry,
      machine: `replace(machine, '${makeSeededId(0)}', ${id})`,
    }),
    `UPDATE handles SET last_seq = last_seq + ${copies},
       tally = '${JSON.stringify({ ...tally, firstMissing: undefined, received: signals, bytes: Number(tally?.bytes) * signals })}',
       lanes = '${JSON.stringify({ ...lanes, result: signals })}' WHERE pk = ${pk}`,
  ]);
}
