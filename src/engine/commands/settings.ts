// Creates a handle, and changes its settings in place.
import { randomBytes } from "node:crypto";
import { updateTally } from "../../handles/counting/tally.js";
import { create, requirePending } from "../../handles/lifecycle.js";
import {
  applyChanges,
  describeValues,
  resolveChanges,
  toStoredSettings,
  type Changes,
  type FullSettings,
} from "../../handles/settings/changes.js";
import { defaultValues } from "../../handles/settings/table.js";
import { noSuchHandle, problem, ProblemError } from "../../problems/problem.js";
import type { ProjectName } from "../../store/database.js";
import { readExpect, replaceExpect } from "../../store/tables/expected.js";
import { replaceLabels } from "../../store/tables/handle-search.js";
import type { StoredHandle } from "../../store/tables/handles.js";
import { replaceReads } from "../../store/tables/reads.js";
import { insertToken, UNBOUND } from "../../store/tables/tokens.js";
import type { Transaction } from "../transaction/transaction.js";
import { beginRound, finishChange, type ChangedHandle } from "./common.js";

export interface RoundOptions {
  /** Change nothing if the handle had settled before this call. */
  readonly refuseSettled?: boolean;
  /** Begin the next generation, whatever the handle's state. */
  readonly reset?: boolean;
  /** A lower count does not mean that machines have left. */
  readonly keepsSuccesses?: boolean;
}

/** Gives undefined when the name is taken. */
async function addHandle(
  transaction: Transaction,
  named: ProjectName,
  settings: FullSettings,
): Promise<StoredHandle | undefined> {
  const { sql, nowMs } = transaction;
  const id = randomBytes(16).toString("hex");
  const stored = await transaction.add(create({ id, ...named }, toStoredSettings(settings), nowMs));
  if (stored === undefined) return undefined;
  await replaceExpect(sql, stored.pk, settings.expect);
  await replaceLabels(sql, stored.pk, settings.labels);
  if (settings.reads !== null) await replaceReads(sql, stored, settings.reads);
  await insertToken(sql, stored, UNBOUND);
  return stored;
}

/** Says whether anything changed. */
async function changeSettings(transaction: Transaction, stored: StoredHandle, changes: Changes, options: RoundOptions) {
  const { sql } = transaction;
  const { reset: isReset = false, keepsSuccesses } = options;
  const expect = await readExpect(sql, stored);
  const { before, after, settings, changed } = resolveChanges(stored.handle.settings, expect, changes);
  const changesExpect = changed.includes("expect");

  if (isReset || changesExpect) await transaction.keepForWaiters(stored, stored.handle.tally.lastSignalMs);
  if (changesExpect) await replaceExpect(sql, stored.pk, after.expect);

  if (isReset) {
    // Both happen in one step, so that the old round's signals are never judged by the new settings.
    if (changed.length > 0)
      transaction.addEvent(stored, "life", {
        type: "updated",
        settings: changed,
        values: describeValues(settings, changed),
        reopened: false,
      });
    if (changed.includes("labels")) await replaceLabels(sql, stored.pk, settings.labels);
    if (changed.includes("reads")) await replaceReads(sql, stored, settings.reads);
    stored.handle = { ...stored.handle, settings };
    await beginRound(transaction, stored, false);
    return true;
  }
  if (changesExpect) {
    const hasExpect = after.expect !== null;
    stored.handle = { ...stored.handle, tally: updateTally(stored.handle.tally, { firstMissing: undefined }) };
    if (stored.handle.machines.known > 0) stored.tasks.push({ kind: "respellMachines", hasExpect });
    stored.tasks.push({ kind: "respellSignals", hasExpect }, { kind: "respellTokens", hasExpect });
  }
  if (changed.length > 0) stored.tasks.push({ kind: "applySettings", settings, changed, keepsSuccesses });
  // A count that was given may now follow `expect`, or the other way round, with the same value for the present.
  else if (before.count !== after.count) await transaction.change(stored, { ...stored.handle, settings });
  return changed.length > 0;
}

export async function createHandle(
  transaction: Transaction,
  { named, settings }: { named: ProjectName; settings: Partial<FullSettings> },
): Promise<ChangedHandle> {
  transaction.nowMs = await transaction.sql.now();
  const stored = await addHandle(transaction, named, { ...defaultValues, ...settings });
  if (stored === undefined)
    throw new ProblemError(problem("name_taken", `A handle named ${named.name} exists already.`));
  return finishChange(transaction, stored);
}

/** Changes just the settings given. */
export async function patchHandle(
  transaction: Transaction,
  { named, changes, ...options }: { named: ProjectName; changes: Changes; create?: boolean } & RoundOptions,
): Promise<ChangedHandle & { changed: boolean }> {
  const { refuseSettled = false, reset = false } = options;
  // Another node may create the name between the lock and the insert. Then the next round finds it.
  for (;;) {
    const found = await transaction.lock(named);
    if (found === undefined && !options.create) throw noSuchHandle(named);
    if (found !== undefined && refuseSettled && !reset)
      requirePending(found.handle, "Give reset=true to begin a new round.");
    const stored = found ?? (await addHandle(transaction, named, applyChanges(defaultValues, changes)));
    if (stored === undefined) continue;
    const changed = found === undefined || (await changeSettings(transaction, stored, changes, options));
    return { ...(await finishChange(transaction, stored)), changed };
  }
}

/** Creates the handle, or brings it to these settings. Those that are not given take their defaults. */
export function putHandle(
  transaction: Transaction,
  { settings, ...rest }: { named: ProjectName; settings: Partial<FullSettings> } & RoundOptions,
) {
  return patchHandle(transaction, { ...rest, changes: { ...defaultValues, ...settings }, create: true });
}
