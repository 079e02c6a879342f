// What signals and an owner's changes do to what is stored of machines.
import { NO_ID } from "../../handles/counting/admit.js";
import type { AdmittedSignal } from "../../handles/counting/count.js";
import { dropRefusals, mayBeFrom, type Departure } from "../../handles/counting/refuse.js";
import type { SignalRecord } from "../../handles/handle.js";
import { getSilenceRules } from "../../handles/machines.js";
import type { Spelling } from "../../handles/settings/spelling.js";
import { createMachine, enterStage, getKeptWeight, takeResult, type Machine } from "../../machines/machine.js";
import { noOutput, scheduleExpiry } from "../../machines/output.js";
import { noteContact } from "../../machines/silence.js";
import { isOperator } from "../../signals/signal.js";
import { takePage } from "../../store/statements.js";
import type { StoredHandle } from "../../store/tables/handles.js";
import { detachRejections, readAttachedRefusals } from "../../store/tables/machine-rejections.js";
import { readMachinePage, saveMachines } from "../../store/tables/machines.js";
import { deletePieces } from "../../store/tables/output.js";
import { findSignalSizes } from "../../store/tables/signals.js";
import { stopStreams, toStreamKey } from "../../store/tables/stopped-streams.js";
import type { Transaction } from "./transaction.js";

const MACHINES_AT_ONCE = 200;

/** `record` is what the handle holds for the id after the signal. Its machine must have been loaded. */
export function noteSignal(
  { machines, nowMs }: Transaction,
  stored: StoredHandle,
  sent: AdmittedSignal,
  record: SignalRecord,
) {
  const { id, signal, source } = sent;
  const known = machines.get(stored, id);
  if (known === undefined && (record.status !== "PROGRESS" || id === NO_ID)) return;
  let machine = takeResult(known ?? createMachine(machines.nextNumber(stored), id, nowMs), record.status, nowMs);
  if (signal.status === "PROGRESS") machine = enterStage(machine, signal.reason, nowMs);
  // An operator's word is no sign of life.
  if (!isOperator(source)) machine = noteContact(machine, getSilenceRules(stored.handle), nowMs);
  machines.set(stored, id, scheduleExpiry(machine, nowMs));
}

/** Brings these machines in line with the results that their ids have after a change of spelling. */
export async function matchResults({ sql, machines, nowMs }: Transaction, stored: StoredHandle, ids: string[]) {
  if (stored.handle.machines.known === 0) return;
  await machines.load(ids.map((id) => ({ stored, id })));
  const keys = ids.map((id) => ({ handle_pk: stored.pk, id }));
  for (const { id, status } of await findSignalSizes(sql, keys)) {
    const machine = machines.get(stored, id);
    if (machine !== undefined) machines.set(stored, id, scheduleExpiry(takeResult(machine, status, nowMs), nowMs));
  }
}

/** A stream with no name cannot be told from that of the machine which takes its place. */
function stopAllStreams({ sql, nowMs }: Transaction, { pk }: StoredHandle, machines: readonly Machine[]) {
  const keys = machines.flatMap(({ id, beats }) =>
    (beats?.streams ?? []).filter(({ name }) => name !== "").map(({ name }) => toStreamKey(pk, id, name)),
  );
  return stopStreams(sql, keys, nowMs);
}

/** Removes machines with their stages and output. */
export async function forgetMachines(
  transaction: Transaction,
  stored: StoredHandle,
  ids: readonly string[],
  stopsStreams = true,
) {
  const { machines } = transaction;
  await machines.load(ids.map((id) => ({ stored, id })));
  const known = ids.flatMap((id) => machines.get(stored, id) ?? []);
  if (stopsStreams) await stopAllStreams(transaction, stored, known);
  for (const id of ids) machines.set(stored, id, undefined);
  await machines.flush();
}

/** Their refusals stay in the log, but no longer in the handle's reason or with their ids. */
export async function forgetRefusals(transaction: Transaction, stored: StoredHandle, departures: readonly Departure[]) {
  const { sql } = transaction;
  const { handle } = stored;
  const { rejections, lastRefusal, malformed } = handle.tally;
  if (rejections === 0) return;
  const dropped = await detachRejections(sql, stored, departures);
  const isInTally = mayBeFrom(lastRefusal, departures) || mayBeFrom(malformed, departures);
  if (dropped === 0 && !isInTally) return;
  const others = isInTally ? await readAttachedRefusals(sql, stored) : [];
  transaction.changeTally(stored, dropRefusals(handle, departures, dropped, others));
  transaction.noteListChange(handle.project);
}

/** A record that two machines have written to loses its stages and output, and keeps the streams of the later one. */
export async function keepSuccessor(
  transaction: Transaction,
  stored: StoredHandle,
  { id, beats }: Machine,
  earlier: ReadonlySet<string>,
  record: SignalRecord | undefined,
) {
  const { machines, nowMs } = transaction;
  await forgetMachines(transaction, stored, [id], false);
  const later = beats?.streams.filter(({ name }) => name !== "" && !earlier.has(name)) ?? [];
  if (beats === null || later.length === 0) return;
  // Its next beat then shows the output so far as dropped.
  const streams = later.map(({ name, firstMs }) => ({ name, firstMs, next: 0 }));
  const firstSeenMs = Math.min(...later.map(({ firstMs = nowMs }) => firstMs));
  let machine: Machine = {
    ...createMachine(machines.nextNumber(stored), id, firstSeenMs),
    beats: { ...beats, streams, output: noOutput },
  };
  if (record?.status === "PROGRESS") machine = enterStage(machine, record.reason, record.atMs);
  else if (record !== undefined) machine = takeResult(machine, record.status, record.atMs);
  machines.set(stored, id, scheduleExpiry(noteContact(machine, getSilenceRules(stored.handle), nowMs), nowMs));
}

/** Gives as many of the next machines as one transaction should delete, and where the page after them begins. */
export async function readDeletablePage({ sql, machines }: Transaction, { pk }: StoredHandle, afterId = "") {
  await machines.flush();
  const found = await readMachinePage(sql, pk, afterId, MACHINES_AT_ONCE);
  const page = takePage(found.map((each) => ({ ...each, bytes: getKeptWeight(each.machine) })));
  const isLast = page.length === found.length && found.length < MACHINES_AT_ONCE;
  return { page, nextAfterId: isLast ? undefined : page.at(-1)?.machine.id };
}

/** Deletes a page of the last round's machines, which the tally no longer counts. */
export async function deleteSomeMachines(transaction: Transaction, stored: StoredHandle, afterId: string | undefined) {
  const { page, nextAfterId } = await readDeletablePage(transaction, stored, afterId);
  await stopAllStreams(
    transaction,
    stored,
    page.map(({ machine }) => machine),
  );
  await saveMachines(
    transaction.sql,
    page.map(({ row }) => ({ before: row })),
  );
  await deletePieces(
    transaction.sql,
    page.filter(({ bytes }) => bytes > 0).map(({ row }) => [row.pk, 0, Number.MAX_SAFE_INTEGER]),
  );
  return nextAfterId;
}

/**
 * Moves machines to their new spellings, and removes those that are no longer expected. Of two whose ids become one,
 * the first to have that id stays.
 */
export async function moveToSpelling(transaction: Transaction, stored: StoredHandle, page: Machine[], spell: Spelling) {
  const { machines } = transaction;
  const moving = page.filter(({ id }) => spell(id) !== id);
  const targets = moving.flatMap(({ id }) => spell(id) ?? []);
  await machines.load(targets.map((id) => ({ stored, id })));
  const removed = [];
  for (const machine of moving) {
    const id = spell(machine.id);
    if (id !== undefined && machines.get(stored, id) === undefined)
      machines.set(stored, machine.id, { ...machine, id });
    // Its streams go on, under the machine that stays.
    else if (id !== undefined) machines.set(stored, machine.id, undefined);
    else removed.push(machine.id);
  }
  await matchResults(transaction, stored, targets);
  await forgetMachines(transaction, stored, removed);
  return removed;
}
