// Notes which machines an engine has, or is about to make. handles/replacement/instances.ts has the rules. It is safe to repeat.
import {
  findTurnovers,
  getGroupCutMs,
  hasNames,
  isReplacing,
  name,
  plan,
  type Instances,
  type Name,
  type Naming,
  type PlanIds,
} from "../../handles/replacement/instances.js";
import { endPlans, hasPlans, mayReplace, notePlan } from "../../handles/replacement/plans.js";
import type { Task } from "../../handles/tasks.js";
import { invalid, invalidFields } from "../../problems/problem.js";
import type { Sql } from "../../store/database.js";
import { readSpelling } from "../../store/tables/expected.js";
import type { StoredHandle } from "../../store/tables/handles.js";
import {
  parseInstances,
  readBoundTokens,
  readOwnRow,
  saveInstances,
  UNBOUND,
  type TokenRow,
} from "../../store/tables/tokens.js";
import { quote } from "../../text/sanitize.js";
import type { Transaction } from "../transaction/transaction.js";
import { finishChange, lockExisting } from "./common.js";
import type { Named } from "./lifecycle.js";

/** An id, or the group, with the names that the caller gives for it. A plan may have an id that has no token yet. */
interface Holder {
  readonly id: string;
  readonly token: TokenRow | undefined;
  readonly before: Instances | undefined;
  readonly names: readonly Name[];
}

function toHolder(id: string, token: TokenRow | undefined, names: readonly Name[]): Holder {
  return { id, token, before: token && parseInstances(token), names };
}

async function findHolders(sql: Sql, stored: StoredHandle, naming: Naming): Promise<Holder[]> {
  if ("group" in naming) return [toHolder(UNBOUND, await readOwnRow(sql, stored), naming.group)];
  const tokens = new Map((await readBoundTokens(sql, stored)).map((token) => [token.bound_id, token]));
  if (naming.machines === null) return [...tokens].map(([id, token]) => toHolder(id, token, [null]));
  const givenIds = naming.machines.map(([id]) => id);
  const spell = await readSpelling(sql, stored, givenIds);
  const listed = new Map<string, Holder>();
  for (const [given, instance] of naming.machines) {
    const id = spell(given) ?? given;
    if (listed.has(id))
      throw invalidFields(
        ["machines"],
        `machines has the id ${quote(id)} twice.`,
        "Letter case and spaces do not count.",
      );
    listed.set(id, toHolder(id, tokens.get(id), [instance]));
  }
  const left = [...tokens].filter(([id, token]) => !listed.has(id) && token.instances !== null);
  return [...listed.values(), ...left.map(([id, token]) => toHolder(id, token, []))];
}

function requireSound({ handle }: StoredHandle, holders: readonly Holder[]): void {
  const unbound = holders.find(({ token }) => token === undefined);
  if (unbound !== undefined)
    throw invalid(
      `The id ${quote(unbound.id)} has no bound token, so no machine can signal as it.`,
      "Use the id that the machine's userdata was made for. If its token was revoked, make that userdata anew.",
    );
  const omitted = holders.find(({ id, before, names }) => id !== UNBOUND && names.length === 0 && before?.names.length);
  if (omitted !== undefined && handle.settings.expected !== null)
    throw invalidFields(
      ["machines"],
      `machines leaves out ${quote(omitted.id)}, which has a machine and is still in expect.`,
      "A handle has one wait, which lists all its machines. If that one is gone, take it out of expect.",
    );
  const machines = holders.reduce((sum, { names }) => sum + names.length, 0);
  if (machines > 1 && handle.settings.count === null && handle.settings.expected === null)
    throw invalid(
      `There are ${machines} machines, but the handle has neither count nor expect, so the first success would pass for all.`,
      "Give the handle the ids to expect, or the count that it needs.",
    );
}

function save(sql: Sql, holders: readonly (Holder & { instances: Instances | undefined })[]) {
  return saveInstances(
    sql,
    holders.flatMap(({ token, instances }) => (token ? { token, instances } : [])),
  );
}

async function takePlan(transaction: Transaction, stored: StoredHandle, holders: readonly Holder[], ids: PlanIds) {
  const { sql, nowMs } = transaction;
  const { tally } = stored.handle;
  const noted = holders.map((each) => ({
    ...each,
    instances: each.token && plan(each.before, each.names, ids, nowMs),
  }));
  await save(sql, noted);
  const changing = noted.filter(({ before, names }) => !hasNames(before, names));
  const replaces = changing.some(({ instances, names }) => isReplacing(instances, names));
  if (changing.length > 0 || hasPlans(tally))
    transaction.changeTally(stored, notePlan(tally, changing.length > 0 ? { replaces } : undefined, ids, nowMs));
}

function listTasks({ handle }: StoredHandle, holders: readonly Holder[], ids: PlanIds, nowMs: number): Task[] {
  const found = holders.map((each) => ({ ...each, turnovers: findTurnovers(each.before, each.names, ids, nowMs) }));
  const group = found.find(({ id }) => id === UNBOUND);
  if (group !== undefined)
    return group.turnovers.map(({ cut, stayed }) => ({
      kind: "replaceMembers",
      cutMs: getGroupCutMs(handle, cut, nowMs),
      stayed,
    }));
  const cuts = found.flatMap(({ id, names, turnovers }) =>
    turnovers.slice(-1).map(({ cut }) => ({ id, isNamed: names.length > 0, ...cut })),
  );
  return cuts.length === 0 ? [] : [{ kind: "replaceMachines", cuts }];
}

async function takeNames(transaction: Transaction, stored: StoredHandle, holders: readonly Holder[], ids: PlanIds) {
  const { sql, nowMs } = transaction;
  const { tally, state, startedMs, settings } = stored.handle;
  await save(
    sql,
    holders.map((each) => ({ ...each, instances: name(each.before, each.names, nowMs) })),
  );
  const changed = holders.some(({ before, names }) => !hasNames(before, names));
  if (changed || hasPlans(tally)) transaction.changeTally(stored, endPlans(tally, ids, nowMs));
  const tasks = listTasks(stored, holders, ids, nowMs);
  // The clock may be running from a wait that was interrupted. And a new revision may have forgotten a failure, of which
  // readers must not hear now that they are let in.
  const isRunning = state === "pending" && startedMs !== null && settings.start === "manual";
  if (tasks.length > 0 || (changed && (isRunning || mayReplace(tally)))) {
    await transaction.keepForWaiters(stored, tally.lastSignalMs);
    stored.tasks.push(...tasks, { kind: "judgeReplaced" });
  }
  const replaced = tasks.flatMap((task) => (task.kind === "replaceMachines" ? task.cuts.map(({ id }) => id) : []));
  return { replaced, changed };
}

export async function putInstances(transaction: Transaction, input: Named & Naming) {
  const stored = await lockExisting(transaction, input.named);
  const holders = await findHolders(transaction.sql, stored, input);
  if (input.isPlanned) {
    await takePlan(transaction, stored, holders, input);
    return { ...(await finishChange(transaction, stored)), replaced: [], changed: false };
  }
  requireSound(stored, holders);
  const outcome = await takeNames(transaction, stored, holders, input);
  return { ...(await finishChange(transaction, stored)), ...outcome };
}
