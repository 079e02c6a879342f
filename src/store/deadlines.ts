import type { Database } from "./database.js";
import { Ledger } from "./ledger.js";
import { findWitness } from "./witness.js";

/** Small enough that signals to other handles get their turn in between. */
const EXPIRED_AT_ONCE = 200;

/** Times out those of the handles that are overdue. */
export async function expireHandles(database: Database, ids: readonly string[]): Promise<void> {
  await findWitness(database)?.known;
  await Ledger.write(database, (ledger) => ledger.lockByIds(ids));
}

/**
 * Times out one batch of overdue handles. Gives the time until the next deadline: 0 if more may be overdue, and
 * Infinity if there is none. Any number of nodes may do this at once, since each handle is judged under its lock.
 */
export async function expireDue(database: Database): Promise<number> {
  const { dueIds, untilNextMs } = await database.read(async (sql) => {
    const nowMs = await sql.now();
    const [next] = await sql.query<{ due_ms: number }>(
      "SELECT due_ms FROM handles WHERE due_ms IS NOT NULL ORDER BY due_ms LIMIT 1",
    );
    const untilNextMs = (next?.due_ms ?? Infinity) - nowMs;
    if (untilNextMs > 0) return { dueIds: [], untilNextMs };
    const text = "SELECT id FROM handles WHERE due_ms <= ? ORDER BY due_ms LIMIT ?";
    const rows = await sql.query<{ id: string }>(text, [nowMs, EXPIRED_AT_ONCE]);
    return { dueIds: rows.map(({ id }) => id), untilNextMs: 0 };
  });
  if (dueIds.length > 0) await expireHandles(database, dueIds);
  return untilNextMs;
}

/** For reads that span many handles, so that none is shown as pending past its deadline. */
export async function expireAllDue(database: Database): Promise<void> {
  while ((await expireDue(database)) === 0) await new Promise(setImmediate);
}
