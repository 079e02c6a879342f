// Finds a handle's lost machines. Like a deadline, a loss follows from stored facts and the time: whoever locks a handle
// whose silence is due does this first, so it does not matter how late that is.
import { isOverdue } from "../../handles/clock.js";
import type { Handle } from "../../handles/handle.js";
import { expire, expireByLoss } from "../../handles/judge.js";
import { describeLoss, getSilenceRules, isSilenceDue, toListeningGap } from "../../handles/machines.js";
import type { Machine } from "../../machines/machine.js";
import {
  computeLostMs,
  findStalls,
  getSilenceStartMs,
  LONGEST_FAILOVER_MS,
  markLost,
  retime,
} from "../../machines/silence.js";
import type { StoredHandle } from "../../store/tables/handles.js";
import { readMachinePage, readNearestDue } from "../../store/tables/machines.js";
import { listOthersSeenMs, readOutages } from "../../store/tables/outages.js";
import type { Transaction } from "../transaction/transaction.js";

const MACHINES_AT_ONCE = 200;

/** Gives the times in which these machines may have beaten unheard. */
export async function readListeningGaps(
  { sql, run, nowMs }: Pick<Transaction, "sql" | "run" | "nowMs">,
  handle: Handle,
  machines: readonly Machine[],
) {
  if (machines.length === 0) return [];
  const rules = getSilenceRules(handle);
  const fromMs = Math.min(...machines.map((machine) => getSilenceStartMs(machine, rules)));
  // A node that is back stores its sign of life and its pause together. In this order, one of the two shows the pause.
  const othersSeenMs = run === undefined ? [] : await listOthersSeenMs(sql, run, fromMs - LONGEST_FAILOVER_MS);
  const outages = await readOutages(sql, handle.id, fromMs, nowMs + 1);
  return [...outages.map(toListeningGap), ...findStalls(othersSeenMs, rules, nowMs)];
}

/** Times the handle out at this moment, if its lost machines call for that. Says whether they did. */
async function timeOutByLoss(transaction: Transaction, stored: StoredHandle, atMs: number): Promise<boolean> {
  const judged = expireByLoss(stored.handle, atMs);
  if (judged === stored.handle) return false;
  await transaction.change(stored, judged);
  return true;
}

/**
 * Marks a page of the machines that were lost by `untilMs`, in the order in which they were. It stops at a loss that
 * ends the wait, so that the reason is of that moment. Gives the number of machines that it has changed.
 */
async function markLosses(transaction: Transaction, stored: StoredHandle, untilMs: number): Promise<number> {
  const { sql, machines } = transaction;
  await machines.flush();
  const nearest = machines.adopt(await readNearestDue(sql, stored.pk, MACHINES_AT_ONCE + 1));
  const due = nearest.slice(0, MACHINES_AT_ONCE).filter(({ dueMs }) => (dueMs ?? 0) <= untilMs);
  const nextDueMs = nearest[due.length]?.dueMs ?? Infinity;
  const gaps = await readListeningGaps(transaction, stored.handle, due);
  const rules = getSilenceRules(stored.handle);
  const timed = due
    .map((machine) => ({ machine, lostMs: Math.max(machine.dueMs ?? 0, computeLostMs(machine, rules, gaps)) }))
    .sort((a, b) => a.lostMs - b.lostMs);

  // A machine of the next page may have been lost before one of this page whose time has moved.
  let certainMs = Math.min(untilMs, nextDueMs);
  let dueMs = nextDueMs;
  for (const [index, { machine, lostMs }] of timed.entries()) {
    if (lostMs > certainMs) {
      machines.set(stored, machine.id, { ...machine, dueMs: lostMs });
      dueMs = Math.min(dueMs, lostMs);
      continue;
    }
    machines.set(stored, machine.id, markLost(machine, lostMs));
    transaction.addEvent(stored, "loss", describeLoss(machine));
    if (timed[index + 1]?.lostMs !== lostMs && (await timeOutByLoss(transaction, stored, lostMs))) certainMs = lostMs;
  }
  const { handle } = stored;
  stored.handle = { ...handle, machines: { ...handle.machines, dueMs: dueMs === Infinity ? undefined : dueMs } };
  return due.length;
}

/** Brings losses and the deadline up to the present, in the order in which they came. Says whether it got that far. */
export async function findLosses(transaction: Transaction, stored: StoredHandle): Promise<boolean> {
  const { nowMs } = transaction;
  for (let changed = 0; changed < MACHINES_AT_ONCE;) {
    const isPastDeadline = isOverdue(stored.handle, nowMs);
    const untilMs = isPastDeadline ? (stored.handle.deadlineMs ?? nowMs) - 1 : nowMs;
    if (isSilenceDue(stored.handle, untilMs)) {
      changed += await markLosses(transaction, stored, untilMs);
    } else if (isPastDeadline) {
      await transaction.change(stored, expire(stored.handle, nowMs));
    } else {
      await timeOutByLoss(transaction, stored, nowMs);
      return true;
    }
  }
  return false;
}

/** Applies a new start or a new `lost_after` to a page of machines. Gives where the next begins, if there is one. */
export async function retimeMachines(transaction: Transaction, stored: StoredHandle, afterId = "") {
  const { sql, machines, nowMs } = transaction;
  await machines.flush();
  const page = machines.adopt(await readMachinePage(sql, stored.pk, afterId, MACHINES_AT_ONCE));
  const gaps = await readListeningGaps(transaction, stored.handle, page);
  const rules = getSilenceRules(stored.handle);
  for (const machine of page) machines.set(stored, machine.id, retime(machine, rules, gaps, nowMs));
  return page[MACHINES_AT_ONCE - 1]?.id;
}
