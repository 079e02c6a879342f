// What the background jobs and the metrics read.
import type { Sql } from "../../store/database.js";
import { findAgePastLimit } from "../../store/statements.js";
import { countPendingDeliveries, listSurplusDeliveries, measureQueues } from "../../store/tables/deliveries.js";
import { readHandleCounts } from "../../store/tables/handle-counts.js";
import { listIdsWithTasks, listNearestDue, sumMachines } from "../../store/tables/handles.js";
import { readUptimeFacts, type Run } from "../../store/tables/outages.js";
import { TIMED_OUT_AT_ONCE } from "../loaders/current-handle.js";
import { deliveryLimits, rowLimits, type RowLimitName } from "../retention-limits.js";

export function readClock(sql: Sql): Promise<number> {
  return sql.now();
}

/** Gives one batch of handles that are overdue or may have lost a machine, and the time until the next is. */
export async function findOverdue(sql: Sql): Promise<{ ids: string[]; untilNextMs: number }> {
  const nowMs = await sql.now();
  const nearest = await listNearestDue(sql, TIMED_OUT_AT_ONCE, Number.MAX_SAFE_INTEGER);
  const ids = nearest.filter(({ due_ms }) => due_ms <= nowMs).map(({ id }) => id);
  return { ids, untilNextMs: (nearest[ids.length]?.due_ms ?? Infinity) - nowMs };
}

/** Finds handles that have tasks left, which nobody may be working on after a crash. */
export function findUnfinished(sql: Sql): Promise<string[]> {
  return listIdsWithTasks(sql, TIMED_OUT_AT_ONCE);
}

/** Finds each limit that is passed, and the age up to which its rows must go. */
export async function findSurplusRows(sql: Sql) {
  const surpluses = [];
  for (const limit of Object.keys(rowLimits) as RowLimitName[]) {
    const age = await findAgePastLimit(sql, rowLimits[limit].rows, rowLimits[limit].kept);
    if (age !== undefined) surpluses.push({ limit, age });
  }
  return surpluses;
}

/** Finds one batch of the deliveries that are past a limit, or whose webhook was deleted. */
export async function findSurplusDeliveries(sql: Sql): Promise<string[]> {
  for (const { id, size, registered } of await measureQueues(sql)) {
    for (const [kind, kept] of registered === 0 ? [["all", 0] as const] : deliveryLimits) {
      const ids = size > kept ? await listSurplusDeliveries(sql, id, kind, kept) : [];
      if (ids.length > 0) return ids;
    }
  }
  return [];
}

export async function readUptime(sql: Sql, run: Run) {
  return { nowMs: await sql.now(), ...(await readUptimeFacts(sql, run)) };
}

/** Gives the figures of one project, or of all. */
export async function readMetrics(sql: Sql, { project }: { project?: string }) {
  const backlogs = await countPendingDeliveries(sql);
  return {
    handleCounts: await readHandleCounts(sql, project),
    machineCounts: await sumMachines(sql, project),
    backlogs: backlogs.filter((backlog) => project === undefined || backlog.project === project),
  };
}
