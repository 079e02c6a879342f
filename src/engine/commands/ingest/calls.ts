// Stores a batch of machines' calls in one transaction: their beats, and the record of the data that they have read.
import { admitBeat } from "../../../handles/counting/admit.js";
import { HANDLE_LIMIT_IDS, noRoomForId } from "../../../handles/counting/count.js";
import { getSilenceRules } from "../../../handles/machines.js";
import { hasPlans } from "../../../handles/replacement/plans.js";
import { findStream, stopStream, takeBeat, type BeatAnswer } from "../../../machines/beat.js";
import { refuseRead, type Beat, type Call, type DataRead } from "../../../machines/calls.js";
import { createMachine, takeResult } from "../../../machines/machine.js";
import { computeMostWeight, isOverfull, trimOutput } from "../../../machines/output.js";
import { computePaceSeconds } from "../../../machines/silence.js";
import type { Refusal } from "../../../problems/problem.js";
import { readSpellings } from "../../../store/tables/expected.js";
import type { StoredHandle } from "../../../store/tables/handles.js";
import { readHeavyMachines } from "../../../store/tables/machines.js";
import { findSignalSizes } from "../../../store/tables/signals.js";
import { findStoppedStreams, toStreamKey } from "../../../store/tables/stopped-streams.js";
import type { Transaction } from "../../transaction/transaction.js";
import {
  beginRejections,
  refuseArrival,
  storeWithoutWaiting,
  verifySenders,
  type Arrival,
  type Delayed,
  type Refused,
  type RefusedArrival,
  type VerifiedArrival,
} from "./arrivals.js";

const TRIMMED_AT_ONCE = 20;

/** A call that was taken. */
export interface AcceptedCall {
  readonly project: string;
  /** Undefined for a read. */
  readonly answer?: BeatAnswer;
}

export type CallReceipt = AcceptedCall | Refused | Delayed;

export interface CallBatch {
  readonly arrivals: readonly Arrival<Call>[];
  /** The pace of beats is this many times the usual. */
  readonly slowdown: number;
  readonly storesOutput: boolean;
}

/** A beat with a `fault` is refused for it, unless its stream was stopped: its id may have left `expect` since. */
type AdmittedBeat = VerifiedArrival<Call> & { readonly beat: Beat; readonly id: string; readonly fault?: Refusal };
type Admitted = AdmittedBeat | (VerifiedArrival<Call> & { readonly read: DataRead }) | RefusedArrival;

async function admitAll({ sql }: Transaction, batch: (VerifiedArrival<Call> | RefusedArrival)[]): Promise<Admitted[]> {
  const questions = batch.flatMap((each) => {
    if ("refusal" in each || each.stored.handle.settings.expected === null) return [];
    const { reading } = each.arrival;
    const id = "beat" in reading ? (each.boundId ?? reading.beat.id) : null;
    return id === null ? [] : { handlePk: each.stored.pk, ids: [id] };
  });
  const spelling = await readSpellings(sql, questions);
  return batch.map((each) => {
    if ("refusal" in each) return each;
    const { arrival, stored, boundId } = each;
    const { reading } = arrival;
    const { settings } = stored.handle;
    if ("refusal" in reading) return refuseArrival(each, reading.refusal, reading.id);
    if ("read" in reading) {
      const { read } = reading;
      return settings.reads?.includes(read.name) ? { ...each, read } : refuseArrival(each, refuseRead(read.name), null);
    }
    const { beat } = reading;
    const id = admitBeat(settings, beat.id, boundId, spelling(stored.pk));
    if (typeof id === "string") return { arrival, stored, boundId, beat, id };
    return beat.id === null ? refuseArrival(each, id, null) : { ...each, beat, id: beat.id, fault: id };
  });
}

/** Reads what the beats need in a few round trips, and gives the function that takes one. */
async function prepareBeats(transaction: Transaction, beats: AdmittedBeat[], { slowdown, storesOutput }: CallBatch) {
  const { sql, machines, nowMs } = transaction;
  await machines.load(beats);
  const toKey = ({ stored, id, beat }: AdmittedBeat) => toStreamKey(stored.pk, id, beat.stream);
  const ofNewStreams = beats.filter(({ stored, id, beat }) => !findStream(machines.get(stored, id), beat.stream));
  const isStopped = await findStoppedStreams(sql, ofNewStreams.map(toKey));
  // A machine's result may have come before its first beat.
  const ofNewMachines = ofNewStreams.filter(({ stored, id }) => machines.get(stored, id) === undefined);
  const signals = await findSignalSizes(
    sql,
    ofNewMachines.map(({ stored, id }) => ({ handle_pk: stored.pk, id })),
  );
  const statuses = new Map(signals.map(({ handle_pk, id, status }) => [`${handle_pk} ${id}`, status]));

  return (each: AdmittedBeat): BeatAnswer | Refusal => {
    const { stored, id, beat } = each;
    const { handle } = stored;
    if (isStopped(toKey(each))) return stopStream(beat);
    if (each.fault !== undefined) return each.fault;
    const known = machines.get(stored, id);
    if (known === undefined && handle.machines.known >= HANDLE_LIMIT_IDS) return noRoomForId;
    const status = statuses.get(`${stored.pk} ${id}`) ?? "PROGRESS";
    const before = known ?? takeResult(createMachine(machines.nextNumber(stored), id, nowMs), status, nowMs);
    const { machine, pieces, answer } = takeBeat(before, beat, {
      rules: getSilenceRules(handle),
      tally: handle.machines,
      paceSeconds: computePaceSeconds(handle.settings.lostAfterSeconds, slowdown),
      storesOutput,
      isReplacing: handle.tally.checkpoint?.isOpen === true || hasPlans(handle.tally),
      nowMs,
    });
    machines.set(stored, id, machine, pieces);
    return answer;
  };
}

async function trimHeaviest({ sql, machines }: Transaction, stored: StoredHandle): Promise<void> {
  await machines.flush();
  const tally = stored.handle.machines;
  for (const machine of machines.adopt(
    await readHeavyMachines(sql, stored.pk, computeMostWeight(tally), TRIMMED_AT_ONCE),
  ))
    machines.set(stored, machine.id, trimOutput(machine, tally));
}

async function storeCalls(transaction: Transaction, batch: CallBatch, locked: readonly StoredHandle[]) {
  const admitted = await admitAll(transaction, await verifySenders(transaction, batch.arrivals, locked));
  const { reject, save } = await beginRejections(transaction, admitted, { areSignals: false });
  const beats = admitted.filter((each) => "beat" in each);
  const take = await prepareBeats(transaction, beats, batch);
  const receipts: CallReceipt[] = [];
  for (const each of admitted) {
    if ("refusal" in each) {
      receipts.push(await reject(each));
      continue;
    }
    const { stored, arrival, boundId } = each;
    const { project } = stored.handle;
    if ("read" in each) {
      const { name, id, field } = each.read;
      transaction.addEvent(stored, "read", { type: "read", name, id, field, by: boundId, source: arrival.source });
      receipts.push({ project });
      continue;
    }
    const answer = take(each);
    receipts.push("code" in answer ? await reject(refuseArrival(each, answer, each.id)) : { project, answer });
  }
  for (const stored of locked) if (isOverfull(stored.handle.machines)) await trimHeaviest(transaction, stored);
  await save();
  return receipts;
}

export function ingestCalls(transaction: Transaction, batch: CallBatch): Promise<CallReceipt[]> {
  return storeWithoutWaiting(transaction, batch.arrivals, (arrivals, locked) =>
    storeCalls(transaction, { ...batch, arrivals }, locked),
  );
}

/** Stores the calls for one handle that were delayed, and waits for that handle. */
export async function ingestDelayedCalls(transaction: Transaction, batch: CallBatch & { handleId: string }) {
  const stored = await transaction.lock({ id: batch.handleId });
  return storeCalls(transaction, batch, stored === undefined ? [] : [stored]);
}
