// The work that no request asks for: timing handles out, finishing their tasks, and the record of outages.
import type { UptimeRecord } from "../engine.js";
import { runTasks } from "../tasks/run.js";
import type { Transaction } from "../transaction/transaction.js";

/**
 * Times out those of the handles that are overdue, and does one step for the first that has tasks left. Any number of
 * nodes may do this at once, since each handle is judged under its lock. It skips locked handles, but with `wait` it
 * waits for the first if all are locked.
 */
export async function advanceHandles(
  transaction: Transaction,
  { ids, wait }: { ids: readonly string[]; wait: boolean },
): Promise<{ advanced: number; hasTasksLeft: boolean }> {
  const keys = ids.map((id) => ({ id }));
  let locked = await transaction.lockAll(keys, "skip");
  if (locked.length === 0 && wait) locked = await transaction.lockAll(keys.slice(0, 1), "wait");
  const unfinished = locked.find(({ tasks }) => tasks.length > 0);
  const hasTasksLeft = unfinished !== undefined && !(await runTasks(transaction, unfinished));
  return { advanced: locked.length, hasTasksLeft };
}

export async function saveUptime(transaction: Transaction, record: UptimeRecord): Promise<void> {
  await transaction.saveUptime(record, await transaction.sql.now());
}
