// The runs and outages tables. A node that starts takes the time since any node was last seen for one in which no server was
// up, and a node that ran through that time takes it back. So no node has to judge whether another is alive.
import { NEW_RUN, type Outage, type OutageCause } from "../../handles/outages.js";
import type { Sql } from "../database.js";
import type { AgingRows } from "../statements.js";

export const outageRows: AgingRows = { table: "outages", key: "id", where: "TRUE", age: "to_ms" };
export const runRows: AgingRows = { table: "runs", key: "id", where: "TRUE", age: "seen_ms" };

/** One run of a server, from its start to its stop. */
export interface Run {
  readonly id: string;
  readonly startedMs: number;
}

export interface NamedOutage extends Outage {
  readonly id: string;
  /** Set when only this handle has met it. */
  readonly handleId?: string;
}

/** Takes a run's `startedMs` twice, and its id. The test of `to_ms` is what lets the index serve. */
const DISPROVED = "outages WHERE cause = 'no_server' AND to_ms >= ? AND from_ms >= ? AND id <> ?";

export function saveOutages(sql: Sql, outages: readonly NamedOutage[]): Promise<void> {
  return sql.insert(
    "outages",
    outages.map(({ id, cause, fromMs, toMs, handleId = null }) => ({
      id,
      cause,
      from_ms: fromMs,
      to_ms: toMs,
      handle_id: handleId,
    })),
    "(id) DO UPDATE SET to_ms = excluded.to_ms WHERE excluded.to_ms > outages.to_ms",
  );
}

/** Gives a handle's outages that reach into the time between the two. */
export async function readOutages(sql: Sql, handleId: string, fromMs: number, toMs: number): Promise<Outage[]> {
  const rows = await sql.query<{ cause: OutageCause; from_ms: number; to_ms: number }>(
    "SELECT cause, from_ms, to_ms FROM outages WHERE to_ms >= ? AND from_ms < ? AND (handle_id IS NULL OR handle_id = ?)",
    [fromMs, toMs, handleId],
  );
  return rows.map(({ cause, from_ms, to_ms }) => ({ cause, fromMs: from_ms, toMs: to_ms }));
}

/** The outage before a run has that run's id. */
async function saveOutageBefore(sql: Sql, { id, startedMs }: Run): Promise<void> {
  const [last] = await sql.query<{ seen_ms: number }>("SELECT seen_ms FROM runs ORDER BY seen_ms DESC LIMIT 1");
  if (last === undefined || last.seen_ms >= startedMs) return;
  await saveOutages(sql, [{ id, cause: "no_server", fromMs: last.seen_ms, toMs: startedMs }]);
  sql.announce([NEW_RUN]);
}

/** Stores that a server has been up from its start until now. */
export async function saveRun(sql: Sql, run: Run, nowMs: number, isStopped = false): Promise<void> {
  const { id, startedMs } = run;
  if ((await sql.find("runs", [{ id }])).length === 0) await saveOutageBefore(sql, run);
  await sql.insert(
    "runs",
    [{ id, seen_ms: nowMs, stopped: Number(isStopped) }],
    "(id) DO UPDATE SET seen_ms = excluded.seen_ms, stopped = excluded.stopped",
  );
  await sql.query(`DELETE FROM ${DISPROVED}`, [startedMs, startedMs, id]);
}

/** Gives when each other node was last seen, of those that ran beside this one after `afterMs` and have not stopped. */
export async function listOthersSeenMs(sql: Sql, { id, startedMs }: Run, afterMs: number): Promise<number[]> {
  const text = "SELECT seen_ms FROM runs WHERE stopped = 0 AND id <> ? AND seen_ms > ?";
  const rows = await sql.query<{ seen_ms: number }>(text, [id, Math.max(startedMs, afterMs)]);
  return rows.map(({ seen_ms }) => seen_ms);
}

/** Gives the facts that tell a node whether it has anything to store. */
export async function readUptimeFacts(sql: Sql, { id, startedMs }: Run) {
  const [row] = await sql.query<{
    pending: number | null;
    beating: number | null;
    disproved: number | null;
    own: number | null;
  }>(
    `SELECT (SELECT min(due_ms) FROM handles WHERE due_ms IS NOT NULL) AS pending,
            (SELECT min(silence_ms) FROM handles WHERE silence_ms IS NOT NULL) AS beating,
            (SELECT 1 FROM ${DISPROVED} LIMIT 1) AS disproved,
            (SELECT 1 FROM outages WHERE id = ?) AS own`,
    [startedMs, startedMs, id, id],
  );
  return {
    anyPending: row?.pending !== null,
    anyBeating: row?.beating !== null,
    /** Another node has taken a time in which this one was up for an outage. */
    disproves: row?.disproved !== null,
    /** No other node has taken back the outage before this run. */
    followsOutage: row?.own !== null,
  };
}
