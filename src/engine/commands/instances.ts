// Notes which machines an engine has, or is about to make. handles/replacement/ has the rules. It is safe to repeat.
import {
  listReplacementTasks,
  needsFreshClock,
  requireValidHolders,
  type Holder,
} from "../../handles/replacement/holders.js";
import {
  hasNames,
  isReplacing,
  recordNames,
  recordPlan,
  type InstanceName,
  type Instances,
  type Naming,
  type PlanIds,
} from "../../handles/replacement/instances.js";
import { endPlans, hasPlans, notePlan } from "../../handles/replacement/plans.js";
import { invalidFields } from "../../problems/problem.js";
import type { Sql } from "../../store/database.js";
import { readSpelling } from "../../store/tables/expected.js";
import type { StoredHandle } from "../../store/tables/handles.js";
import {
  parseInstances,
  readBoundTokens,
  readOwnTokenRow,
  saveInstances,
  type TokenRow,
} from "../../store/tables/tokens.js";
import { quote } from "../../text/sanitize.js";
import type { Transaction } from "../transaction/transaction.js";
import { finishChange, lockExisting, type Named } from "./common.js";

type StoredHolder = Holder & { readonly token: TokenRow | undefined };

function toHolder(id: string | null, token: TokenRow | undefined, names: readonly InstanceName[]): StoredHolder {
  return { id, token, hasToken: token !== undefined, before: token && parseInstances(token), names };
}

async function findHolders(sql: Sql, stored: StoredHandle, naming: Naming): Promise<StoredHolder[]> {
  if ("group" in naming) return [toHolder(null, await readOwnTokenRow(sql, stored), naming.group)];
  const tokens = new Map((await readBoundTokens(sql, stored)).map((token) => [token.bound_id, token]));
  if (naming.machines === null) return [...tokens].map(([id, token]) => toHolder(id, token, [null]));
  const givenIds = naming.machines.map(([id]) => id);
  const spell = await readSpelling(sql, stored, givenIds);
  const listed = new Map<string, StoredHolder>();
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

function saveHolders(sql: Sql, holders: readonly (StoredHolder & { instances: Instances | undefined })[]) {
  return saveInstances(
    sql,
    holders.flatMap(({ token, instances }) => (token ? { token, instances } : [])),
  );
}

async function takePlan(
  transaction: Transaction,
  stored: StoredHandle,
  holders: readonly StoredHolder[],
  ids: PlanIds,
) {
  const { sql, nowMs } = transaction;
  const { tally } = stored.handle;
  const noted = holders.map((each) => ({
    ...each,
    instances: each.token && recordPlan(each.before, each.names, ids, nowMs),
  }));
  await saveHolders(sql, noted);
  const changing = noted.filter(({ before, names }) => !hasNames(before, names));
  const replaces = changing.some(({ instances, names }) => isReplacing(instances, names));
  if (changing.length > 0 || hasPlans(tally))
    transaction.changeTally(stored, notePlan(tally, changing.length > 0 ? { replaces } : undefined, ids, nowMs));
}

async function takeNames(
  transaction: Transaction,
  stored: StoredHandle,
  holders: readonly StoredHolder[],
  ids: PlanIds,
) {
  const { sql, nowMs } = transaction;
  const { handle } = stored;
  const { tally } = handle;
  await saveHolders(
    sql,
    holders.map((each) => ({ ...each, instances: recordNames(each.before, each.names, nowMs) })),
  );
  const changed = holders.some(({ before, names }) => !hasNames(before, names));
  if (changed || hasPlans(tally)) transaction.changeTally(stored, endPlans(tally, ids, nowMs));
  const tasks = listReplacementTasks(handle, holders, ids, nowMs);
  if (tasks.length > 0 || (changed && needsFreshClock(handle))) {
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
  requireValidHolders(stored.handle, holders);
  const outcome = await takeNames(transaction, stored, holders, input);
  return { ...(await finishChange(transaction, stored)), ...outcome };
}
