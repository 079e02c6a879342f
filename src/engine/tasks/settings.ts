// The tasks of a change of settings. After a new `expect`, machines, signals and tokens move to their new spellings or
// are forgotten, a page at a time. Only then do the settings themselves apply.
import type { SignalRecord } from "../../handles/handle.js";
import { startIfUnheld, update } from "../../handles/lifecycle.js";
import { asGiven, respellRecords } from "../../handles/settings/spelling.js";
import type { Task, TaskOf } from "../../handles/tasks.js";
import { readSpellings } from "../../store/tables/expected.js";
import { replaceLabels } from "../../store/tables/handle-search.js";
import type { StoredHandle } from "../../store/tables/handles.js";
import { replaceReads } from "../../store/tables/reads.js";
import { findSignalSizes, readSignalPage } from "../../store/tables/signals.js";
import { findTokens, readBoundTokenPage, rebindTokens } from "../../store/tables/tokens.js";
import { forgetRefusals, matchResults, moveToSpelling, readDeletablePage } from "../transaction/machine-records.js";
import { revokeTokens } from "../transaction/tokens.js";
import type { Transaction } from "../transaction/transaction.js";
import { addForgottenEvents } from "./forget.js";

type Respelling = Extract<Task, { hasExpect: boolean }>;

/** The handle's settings are still the old ones, so the task says whether there is a list. */
async function readNewSpelling({ sql }: Transaction, { pk }: StoredHandle, task: Respelling, ids: readonly string[]) {
  return task.hasExpect ? (await readSpellings(sql, [{ handlePk: pk, ids }]))(pk) : asGiven;
}

async function revokeForgotten(transaction: Transaction, stored: StoredHandle, ids: readonly string[]): Promise<void> {
  if (stored.handle.tally.boundTokens > 0)
    await revokeTokens(transaction, stored, await findTokens(transaction.sql, stored, ids));
  await forgetRefusals(
    transaction,
    stored,
    ids.map((id) => ({ id })),
  );
  addForgottenEvents(transaction, stored, ids);
}

/** Moves a page of machines to their new spellings. The ids that have signals are forgotten with those, afterwards. */
export async function respellMachines(transaction: Transaction, stored: StoredHandle, task: Respelling) {
  const { page, nextAfterId } = await readDeletablePage(transaction, stored, task.afterId);
  const machines = transaction.machines.adopt(page);
  const spell = await readNewSpelling(
    transaction,
    stored,
    task,
    machines.map(({ id }) => id),
  );
  const removed = await moveToSpelling(transaction, stored, machines, spell);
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
export async function respellSignals(transaction: Transaction, stored: StoredHandle, task: Respelling) {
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
export async function respellTokens(transaction: Transaction, stored: StoredHandle, task: Respelling) {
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
  await forgetRefusals(
    transaction,
    stored,
    forgotten.map((id) => ({ id })),
  );
  addForgottenEvents(transaction, stored, forgotten);
  return nextAfterId;
}

export async function applySettings(transaction: Transaction, stored: StoredHandle, task: TaskOf<"applySettings">) {
  const { sql, nowMs } = transaction;
  const { settings, changed, keepsSuccesses } = task;
  if (changed.includes("labels")) await replaceLabels(sql, stored.pk, settings.labels);
  if (changed.includes("reads")) await replaceReads(sql, stored, settings.reads);
  await transaction.apply(stored, update(stored.handle, settings, changed, nowMs, keepsSuccesses));
  const started = startIfUnheld(stored.handle, nowMs);
  if (started !== null) await transaction.apply(stored, started);
}
