// Deletes what is no longer kept. Each command takes one small batch and gives its size, so 0 means that nothing is
// left. Any number of nodes may run them at once.
import { computeExpiryMs } from "../../handles/clock.js";
import { deleteOutput, hasExpired } from "../../machines/output.js";
import { deleteUpToAge, takePage } from "../../store/statements.js";
import {
  deletedNames,
  deleteHandleRows,
  purgeHandleRows,
  takeDeletableBatch,
} from "../../store/tables/deleted-handles.js";
import { mergeHandleCounts } from "../../store/tables/handle-counts.js";
import { listExpiredHandles } from "../../store/tables/handles.js";
import { listExpiredOutput } from "../../store/tables/machines.js";
import { rejectionRows } from "../../store/tables/rejections.js";
import { deleteSnapshots, lockOldSnapshots } from "../../store/tables/snapshots.js";
import { rowLimits, type RowLimitName } from "../retention-limits.js";
import type { Transaction } from "../transaction/transaction.js";

const HANDLES_AT_ONCE = 100;
const MACHINES_AT_ONCE = 100;
/** For this long, a refusal can still name the handle that a machine was signalling to. */
const DELETED_NAMES_KEPT_MS = 30 * 86_400_000;

export async function deleteExpiredHandles(transaction: Transaction): Promise<number> {
  const { sql } = transaction;
  const found = takeDeletableBatch(await listExpiredHandles(sql, await sql.now(), HANDLES_AT_ONCE));
  if (found.length === 0) return 0;
  const locked = await transaction.lockAll(
    found.map(({ handle: { id } }) => ({ id })),
    "skip",
  );
  // Before it was locked, one may have been signalled, reopened or given a longer keep.
  const expired = locked.filter(
    ({ handle, tasks }) => tasks.length === 0 && (computeExpiryMs(handle) ?? Infinity) <= transaction.nowMs,
  );
  await transaction.remove(expired);
  return expired.length;
}

/** Deletes the live output of machines that succeeded a while ago. */
export async function deleteExpiredOutput(transaction: Transaction): Promise<number> {
  const { sql, machines } = transaction;
  const found = takePage(await listExpiredOutput(sql, await sql.now(), MACHINES_AT_ONCE));
  if (found.length === 0) return 0;
  const keys = [...new Set(found.map(({ handle_id }) => handle_id))].map((id) => ({ id }));
  const locked = (await transaction.lockAll(keys, "skip")).filter(({ tasks }) => tasks.length === 0);
  const wanted = locked.flatMap((stored) =>
    found.filter(({ handle_pk }) => handle_pk === stored.pk).map(({ id }) => ({ stored, id })),
  );
  await machines.load(wanted);
  for (const { stored, id } of wanted) {
    const machine = machines.get(stored, id);
    if (machine !== undefined && hasExpired(machine, transaction.nowMs))
      machines.set(stored, id, deleteOutput(machine));
  }
  return wanted.length;
}

export async function deleteOldSnapshots({ sql }: Transaction): Promise<number> {
  const batch = takeDeletableBatch(await lockOldSnapshots(sql, await sql.now(), HANDLES_AT_ONCE));
  await deleteSnapshots(sql, batch);
  await deleteHandleRows(sql, batch);
  return batch.length;
}

export function purgeDeletedHandles({ sql }: Transaction): Promise<number> {
  return purgeHandleRows(sql);
}

export async function deleteOldRejections({ sql }: Transaction, { keepMs }: { keepMs: number }): Promise<number> {
  return deleteUpToAge(sql, rejectionRows.all, Math.max(0, (await sql.now()) - keepMs) * 1000);
}

export async function deleteOldNames({ sql }: Transaction): Promise<number> {
  return deleteUpToAge(sql, deletedNames, (await sql.now()) - DELETED_NAMES_KEPT_MS);
}

/** Takes what the query `findSurplusRows` gave, which reads too much to be done while holding up writes. */
export function deleteSurplusRows({ sql }: Transaction, { limit, age }: { limit: RowLimitName; age: number }) {
  return deleteUpToAge(sql, rowLimits[limit].rows, age);
}

export async function compactHandleCounts({ sql }: Transaction): Promise<number> {
  return Number(await mergeHandleCounts(sql));
}
