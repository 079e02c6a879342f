// The tasks that take away what replaced machines have reported, and keep what their successors have. Only the last,
// `judgeReplaced`, judges the handle.
import { addNamedId, describeSignal } from "../../handles/counting/count.js";
import { discountMember, removeRecord, retally } from "../../handles/counting/tally.js";
import { emptyTally, type SignalRecord } from "../../handles/handle.js";
import { toStartStep } from "../../handles/lifecycle.js";
import { keepStayers } from "../../handles/replacement/checkpoint.js";
import { reopenReplaced } from "../../handles/replacement/retire.js";
import { separateSenders, type Cutoff } from "../../handles/replacement/senders.js";
import type { TaskOf } from "../../handles/tasks.js";
import type { StoredHandle } from "../../store/tables/handles.js";
import { listMachineIds } from "../../store/tables/machines.js";
import { countSuccessesUntil } from "../../store/tables/results.js";
import { stopStreams, toSenderKey, toStreamKey } from "../../store/tables/stopped-streams.js";
import { forgetRefusals, keepSuccessor } from "../transaction/machine-records.js";
import type { Transaction } from "../transaction/transaction.js";

const IDS_AT_ONCE = 100;

function putRecord(transaction: Transaction, stored: StoredHandle, old: SignalRecord, fresh: SignalRecord | undefined) {
  const { id } = old;
  const handle = removeRecord({ ...stored.handle, tally: discountMember(stored.handle.tally, old) }, id, old);
  // A change of `expect` respells a record, but not the results in its history.
  const record = fresh && {
    ...fresh,
    id,
    stray: old.stray,
    late: fresh.status !== "PROGRESS" && handle.state !== "pending",
  };
  stored.handle = { ...handle, tally: retally(handle.tally, undefined, record) };
  transaction.signals.set(stored.pk, id, record);
  transaction.addEvent(stored, "life", { type: "forgotten", id, reopened: false });
  if (record !== undefined && record.status !== "PROGRESS")
    transaction.addEvent(stored, "result", describeSignal(stored.handle, record, "counted"));
}

/**
 * Gives the departure of the earlier machine, whose refusals the caller forgets with the rest of the page. With
 * `mayHaveStayed`, it is taken to be gone only if another has reported under its id.
 */
async function replaceOne(
  transaction: Transaction,
  stored: StoredHandle,
  id: string,
  cut: Cutoff,
  mayHaveStayed = false,
) {
  const { sql, signals, machines, nowMs } = transaction;
  const [record, machine] = [signals.get(stored.pk, id), machines.get(stored, id)];
  const { cutMs, earlier, fresh } = separateSenders(record, machine?.beats?.streams ?? [], cut);
  if (mayHaveStayed && (fresh === undefined || fresh.status === "PROGRESS")) return [];
  const keys = [...earlier].flatMap((name) => [toStreamKey(stored.pk, id, name), toSenderKey(stored.pk, id, name)]);
  await stopStreams(sql, keys, nowMs);
  const isStale = record !== undefined && fresh !== record;
  if (isStale) putRecord(transaction, stored, record, fresh);
  if (machine !== undefined && (isStale || machine.firstSeenMs <= cutMs))
    await keepSuccessor(transaction, stored, machine, earlier, fresh);
  // A refusal names no stream, so without the time of the change it may be either machine's.
  return [{ id, untilMs: cut.isExact ? cutMs : nowMs }];
}

/** Loads as many of the first ids as one transaction should hold, and at least one. */
async function loadSome({ signals, machines }: Transaction, stored: StoredHandle, ids: readonly string[]) {
  const keys = ids.map((id) => ({ handle_pk: stored.pk, id }));
  await signals.flush();
  await signals.loadSome(keys);
  await signals.load(keys.slice(0, 1));
  const end = ids.findIndex((id) => !signals.has(stored.pk, id));
  const loaded = end === -1 ? ids : ids.slice(0, end);
  await machines.load(loaded.map((id) => ({ stored, id })));
  return loaded;
}

export async function replaceSomeMachines(
  transaction: Transaction,
  stored: StoredHandle,
  task: TaskOf<"replaceMachines">,
) {
  const rest = task.cuts.slice(task.cuts.findIndex(({ id }) => id === task.afterId) + 1);
  const page = rest.slice(0, IDS_AT_ONCE).map(({ id }) => id);
  const ids = await loadSome(transaction, stored, page);
  const hasResult = (id: string) => (transaction.signals.get(stored.pk, id)?.status ?? "PROGRESS") !== "PROGRESS";
  const departures = [];
  for (const { id, isNamed, ...cut } of rest.slice(0, ids.length)) {
    const hadResult = hasResult(id);
    departures.push(...(await replaceOne(transaction, stored, id, cut)));
    if (isNamed && hadResult && !hasResult(id))
      transaction.changeTally(stored, { replacedIds: addNamedId(stored.handle.tally.replacedIds, id) });
  }
  await forgetRefusals(transaction, stored, departures);
  await transaction.signals.flush();
  return ids.length < rest.length ? ids.at(-1) : undefined;
}

export async function replaceSomeMembers(
  transaction: Transaction,
  stored: StoredHandle,
  task: TaskOf<"replaceMembers">,
) {
  const { sql, signals, machines } = transaction;
  const { cutMs, stayed, afterId = "" } = task;
  // A member may be known by its refusals alone.
  if (stayed === 0 && afterId === "") await forgetRefusals(transaction, stored, [{ id: null, untilMs: cutMs }]);
  await machines.flush();
  const page = await listMachineIds(sql, stored.pk, ["booting", "lost", "succeeded", "failed"], afterId, IDS_AT_ONCE);
  const ids = await loadSome(transaction, stored, [...new Set(page)]);
  const departures = [];
  for (const id of ids)
    departures.push(...(await replaceOne(transaction, stored, id, { atMs: cutMs, isExact: true }, stayed > 0)));
  await forgetRefusals(transaction, stored, departures);
  await signals.flush();
  if (page.length === IDS_AT_ONCE || ids.at(-1) !== page.at(-1)) return ids.at(-1);

  const { tally } = stored.handle;
  const changes =
    stayed === 0
      ? { checkpoint: undefined, nextAutomaticId: emptyTally.nextAutomaticId }
      : { checkpoint: keepStayers(tally, cutMs, await countSuccessesUntil(sql, stored.pk, cutMs), stayed) };
  transaction.changeTally(stored, changes);
  return undefined;
}

/** Nothing may have been forgotten, and then this event alone tells a follower that the handle has a fresh clock. */
export function judgeReplaced(transaction: Transaction, stored: StoredHandle): Promise<void> {
  const handle = reopenReplaced(stored.handle, transaction.nowMs);
  const { state, startedMs } = stored.handle;
  if (handle.state === state && handle.startedMs === startedMs) return transaction.change(stored, handle);
  return transaction.apply(stored, toStartStep(handle, true));
}
