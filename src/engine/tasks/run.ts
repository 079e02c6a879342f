// Carries out a handle's tasks. A small handle's are all done in the transaction that adds them. A large handle's take
// many, a page of rows in each, and until the last one nothing else reads or changes that handle. Whoever finds it in
// that state does the next step, on any node and after a crash too, so the change is all or nothing to every caller.
import type { SignalRecord } from "../../handles/handle.js";
import { forget, reopenReplaced, retire, startIfUnheld, toStartStep, update } from "../../handles/lifecycle.js";
import { countStale, isEarlier } from "../../handles/replacement/checkpoint.js";
import type { Spelling } from "../../handles/settings/changes.js";
import { respellRecords } from "../../handles/settings/spelling.js";
import type { Task, TaskOf } from "../../handles/tasks.js";
import { readSpellings } from "../../store/tables/expected.js";
import { replaceLabels } from "../../store/tables/handle-search.js";
import type { StoredHandle } from "../../store/tables/handles.js";
import { replaceReads } from "../../store/tables/reads.js";
import { detachRejections } from "../../store/tables/rejections.js";
import {
  clearSomeLateFlags,
  copySomeSignals,
  deleteSomeSignals,
  findSignalSizes,
  readSignalPage,
} from "../../store/tables/signals.js";
import { lockSnapshot } from "../../store/tables/snapshots.js";
import {
  deleteTokens,
  findTokens,
  readBoundTokenPage,
  rebindTokens,
  renewTokens,
  type TokenRow,
} from "../../store/tables/tokens.js";
import {
  deleteSomeMachines,
  forgetMachines,
  matchResults,
  readDeletablePage,
  respell,
} from "../transaction/machine-records.js";
import type { Transaction } from "../transaction/transaction.js";
import { findLosses, retimeMachines } from "./losses.js";
import { replaceSomeMachines, replaceSomeMembers } from "./replacement.js";

type Respelling = Extract<Task, { hasExpect: boolean }>;

export function countBoundTokens(transaction: Transaction, stored: StoredHandle, change: number): void {
  transaction.changeTally(stored, { boundTokens: stored.handle.tally.boundTokens + change });
}

export async function revokeTokens(transaction: Transaction, stored: StoredHandle, tokens: readonly TokenRow[]) {
  await deleteTokens(transaction.sql, tokens);
  countBoundTokens(transaction, stored, -tokens.length);
}

function addForgotten(transaction: Transaction, stored: StoredHandle, ids: readonly string[]): void {
  for (const id of ids) transaction.addEvent(stored, "life", { type: "forgotten", id, reopened: false });
}

/** The handle's settings are still the old ones, so the task says whether there is a list. */
async function readNewSpelling({ sql }: Transaction, { pk }: StoredHandle, task: Respelling, ids: readonly string[]) {
  const asGiven: Spelling = (id) => id;
  return task.hasExpect ? (await readSpellings(sql, [{ handlePk: pk, ids }]))(pk) : asGiven;
}

async function revokeForgotten(transaction: Transaction, stored: StoredHandle, ids: readonly string[]): Promise<void> {
  if (stored.handle.tally.boundTokens > 0)
    await revokeTokens(transaction, stored, await findTokens(transaction.sql, stored, ids));
  await detachRejections(transaction.sql, stored, ids);
  addForgotten(transaction, stored, ids);
}

/** Moves a page of machines to their new spellings. The ids that have signals are forgotten with those, afterwards. */
async function respellMachines(transaction: Transaction, stored: StoredHandle, task: Respelling) {
  const { page, nextAfterId } = await readDeletablePage(transaction, stored, task.afterId);
  const machines = transaction.machines.adopt(page);
  const spell = await readNewSpelling(
    transaction,
    stored,
    task,
    machines.map(({ id }) => id),
  );
  const removed = await respell(transaction, stored, machines, spell);
  const signals = await findSignalSizes(
    transaction.sql,
    removed.map((id) => ({ handle_pk: stored.pk, id })),
  );
  await revokeForgotten(
    transaction,
    stored,
    removed.filter((id) => !signals.some((signal) => signal.id === id)),
  );
  return nextAfterId;
}

/** Moves a page of records to their new spellings, and forgets the ids that are no longer expected. */
async function respellSignals(transaction: Transaction, stored: StoredHandle, task: Respelling) {
  const { sql, signals } = transaction;
  const { pk } = stored;
  const { records: page, nextAfterId } = await readSignalPage(sql, pk, { afterId: task.afterId });
  const ids = new Set(page.map(({ id }) => id));
  const spell = await readNewSpelling(transaction, stored, task, [...ids]);
  // A record on another page may stand where one of these is to go.
  const elsewhere = [...new Set([...ids].flatMap((id) => spell(id) ?? []))].filter((id) => !ids.has(id));
  await signals.load(elsewhere.map((id) => ({ handle_pk: pk, id })));
  const old = [...elsewhere.flatMap((id): SignalRecord | [] => signals.get(pk, id) ?? []), ...page];

  const { handle, removed, added, forgottenIds } = respellRecords(stored.handle, old, spell);
  stored.handle = handle;
  for (const { id } of removed) signals.set(pk, id, undefined);
  for (const record of added) signals.set(pk, record.id, record);
  await signals.flush();
  await matchResults(
    transaction,
    stored,
    added.map(({ id }) => id),
  );
  await revokeForgotten(transaction, stored, forgottenIds);
  return nextAfterId;
}

/** Does the same for a page of bound tokens. A token's text does not hold its id, so it outlives a change of spelling. */
async function respellTokens(transaction: Transaction, stored: StoredHandle, task: Respelling) {
  const { sql } = transaction;
  const { tokens, nextAfterId } = await readBoundTokenPage(sql, stored, task.afterId);
  const ids = tokens.map(({ bound_id }) => bound_id);
  const spell = await readNewSpelling(transaction, stored, task, ids);
  const moving = tokens.filter(({ bound_id }) => spell(bound_id) !== bound_id);
  const targets = moving.flatMap(({ bound_id }) => spell(bound_id) ?? []);
  const taken = new Set((await findTokens(sql, stored, targets)).map(({ bound_id }) => bound_id));
  const revoked = [];
  const rebound = [];
  for (const token of moving) {
    const spelled = spell(token.bound_id);
    if (spelled === undefined || taken.has(spelled)) {
      revoked.push(token);
    } else {
      rebound.push({ id: token.id, bound_id: spelled });
      taken.add(spelled);
    }
  }
  await revokeTokens(transaction, stored, revoked);
  await rebindTokens(sql, rebound);
  const forgotten = ids.filter((id) => spell(id) === undefined);
  await detachRejections(sql, stored, forgotten);
  addForgotten(transaction, stored, forgotten);
  return nextAfterId;
}

async function forgetSignal(transaction: Transaction, stored: StoredHandle, { id, isReplaced }: TaskOf<"forget">) {
  const { signals } = transaction;
  await signals.load([{ handle_pk: stored.pk, id }]);
  const record = signals.get(stored.pk, id);
  signals.set(stored.pk, id, undefined);
  await signals.flush();
  await forgetMachines(transaction, stored, [id]);
  await transaction.apply(stored, forget(stored.handle, id, record, transaction.nowMs, isReplaced));
}

/** The handle is judged once, when all of the ids are gone. */
async function retireEarlier(transaction: Transaction, stored: StoredHandle, { ids, keep, more }: TaskOf<"retire">) {
  const { signals } = transaction;
  await signals.load(ids.map((id) => ({ handle_pk: stored.pk, id })));
  const found = ids.flatMap((id) => signals.get(stored.pk, id) ?? []);
  const records = found.filter((record) => isEarlier(stored.handle.tally, record));
  for (const { id, status } of records) {
    signals.set(stored.pk, id, undefined);
    // A machine beats no more after its result, so a stream that goes on is that of its replacement.
    await forgetMachines(transaction, stored, [id], status === "PROGRESS");
  }
  await signals.flush();
  addForgotten(
    transaction,
    stored,
    records.map(({ id }) => id),
  );
  await detachRejections(transaction.sql, stored, ids, stored.handle.tally.checkpoint?.atMs);

  const before = stored.handle;
  const handle = retire(before, records, keep, more, transaction.nowMs);
  const [stale, reopened] = [countStale(handle.tally), handle.state !== before.state];
  if (reopened || stale > countStale(before.tally))
    transaction.addEvent(stored, "life", { type: "retired", stale, reopened });
  await transaction.change(stored, handle);
}

/** Nothing may have been forgotten, and then this event alone tells a follower that the handle has a fresh clock. */
function judgeReplaced(transaction: Transaction, stored: StoredHandle): Promise<void> {
  const handle = reopenReplaced(stored.handle, transaction.nowMs);
  const { state, startedMs } = stored.handle;
  if (handle.state === state && handle.startedMs === startedMs) return transaction.change(stored, handle);
  return transaction.apply(stored, toStartStep(handle, true));
}

async function applySettings(transaction: Transaction, stored: StoredHandle, task: TaskOf<"applySettings">) {
  const { sql, nowMs } = transaction;
  const { settings, changed, keepsSuccesses } = task;
  if (changed.includes("labels")) await replaceLabels(sql, stored.pk, settings.labels);
  if (changed.includes("reads")) await replaceReads(sql, stored, settings.reads);
  await transaction.apply(stored, update(stored.handle, settings, changed, nowMs, keepsSuccesses));
  const started = startIfUnheld(stored.handle, nowMs);
  if (started !== null) await transaction.apply(stored, started);
}

/** Does one step of a task. Gives the last id that it dealt with, or undefined when the task is done. */
async function runStep(transaction: Transaction, stored: StoredHandle, task: Task): Promise<string | undefined> {
  const { sql } = transaction;
  switch (task.kind) {
    case "copySignals":
      // After a long outage, retention may have deleted the snapshot before it was whole.
      if (!(await lockSnapshot(sql, task.snapshotPk))) return undefined;
      return copySomeSignals(sql, stored.pk, task.snapshotPk, task.afterId);
    case "deleteSignals":
      return (await deleteSomeSignals(sql, stored.pk, task.afterId)).nextAfterId;
    case "deleteMachines":
      return deleteSomeMachines(transaction, stored, task.afterId);
    case "retimeMachines":
      return retimeMachines(transaction, stored, task.afterId);
    case "findLosses":
      return (await findLosses(transaction, stored)) ? undefined : "";
    case "respellMachines":
      return respellMachines(transaction, stored, task);
    case "deleteBoundTokens": {
      const { tokens, nextAfterId } = await readBoundTokenPage(sql, stored, task.afterId);
      await deleteTokens(sql, tokens);
      return nextAfterId;
    }
    case "renewBoundTokens": {
      const { tokens, nextAfterId } = await readBoundTokenPage(sql, stored, task.afterId);
      await renewTokens(sql, tokens);
      return nextAfterId;
    }
    case "clearLateFlags":
      return clearSomeLateFlags(sql, stored.pk, task.afterId);
    case "respellSignals":
      return respellSignals(transaction, stored, task);
    case "respellTokens":
      return respellTokens(transaction, stored, task);
    case "forget":
      await forgetSignal(transaction, stored, task);
      return undefined;
    case "retire":
      await retireEarlier(transaction, stored, task);
      return undefined;
    case "replaceMachines":
      return replaceSomeMachines(transaction, stored, task);
    case "replaceMembers":
      return replaceSomeMembers(transaction, stored, task);
    case "judgeReplaced":
      await judgeReplaced(transaction, stored);
      return undefined;
    case "applySettings":
      await applySettings(transaction, stored, task);
      return undefined;
  }
}

/** Runs tasks until one needs another step. Says whether all are done. */
export async function runTasks(transaction: Transaction, stored: StoredHandle): Promise<boolean> {
  const { nowMs } = transaction;
  // The whole change happens at the moment when it began, however long its steps take.
  transaction.nowMs = stored.tasksAtMs ?? nowMs;
  for (let task = stored.tasks[0]; task !== undefined; task = stored.tasks[0]) {
    transaction.touch(stored);
    const afterId = await runStep(transaction, stored, task);
    if (afterId !== undefined) {
      Object.assign(task, { afterId });
      break;
    }
    stored.tasks.shift();
  }
  stored.tasksAtMs = stored.tasks.length === 0 ? undefined : transaction.nowMs;
  transaction.nowMs = nowMs;
  return stored.tasks.length === 0;
}
