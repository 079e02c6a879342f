// The write path: a batch of requests to signal URLs becomes signals and rejections in one transaction.
import { admit, listCandidateIds, NO_ID, type Admission } from "../../../handles/counting/admit.js";
import {
  countSignal,
  getFirstAutomaticId,
  hasRoomForId,
  noRoomForId,
  OVERFLOW_ID,
} from "../../../handles/counting/count.js";
import { getRequiredCount, type Outcome, type State } from "../../../handles/handle.js";
import { countReceived } from "../../../handles/replacement/checkpoint.js";
import { replacedSender } from "../../../handles/replacement/senders.js";
import { asGiven } from "../../../handles/settings/spelling.js";
import type { Refusal } from "../../../problems/problem.js";
import type { Note, Signal, Status } from "../../../signals/signal.js";
import type { ProjectName } from "../../../store/database.js";
import { readSpelling, readSpellings } from "../../../store/tables/expected.js";
import type { StoredHandle } from "../../../store/tables/handles.js";
import { hasRequest } from "../../../store/tables/signals.js";
import { findStoppedStreams, toSenderKey, type StreamKey } from "../../../store/tables/stopped-streams.js";
import { noteSignal } from "../../transaction/machine-records.js";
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
import { fitRefusedReadings } from "./refusal-hints.js";

/** A signal that was stored, and how its handle stood just afterwards. */
export interface Accepted extends ProjectName {
  readonly id: string | null;
  readonly status: Status;
  readonly outcome: Outcome;
  readonly notes: Note[];
  readonly state: State;
  readonly received: number;
  readonly count: number;
}

/** `failure` is the one that was stored although its request is refused. */
export type Receipt = Accepted | (Refused & { readonly failure?: Accepted }) | Delayed;

type Verified = (VerifiedArrival & { signal: Signal }) | RefusedArrival;
type Admitted = (VerifiedArrival & { admission: Admission }) | RefusedArrival;

const NUMBERS_READ_AHEAD = 64;

function takeSignal(each: VerifiedArrival | RefusedArrival): Verified {
  if ("refusal" in each) return each;
  const { arrival, stored, boundId, hasInstances } = each;
  const { reading, sender } = arrival;
  if ("signal" in reading) return { arrival, stored, boundId, hasInstances, signal: reading.signal };
  // The failure in an operator's refused request is not stored, since the operator sees the refusal and tries again.
  if (reading.failure !== undefined && typeof sender === "object")
    return { arrival, stored, boundId, hasInstances, signal: reading.failure };
  return refuseArrival(each, reading.refusal, reading.id);
}

const hasExpect = ({ handle }: StoredHandle) => handle.settings.expected !== null;

async function admitAll({ sql }: Transaction, batch: Verified[]): Promise<Admitted[]> {
  const questions = batch
    .filter((each) => "signal" in each)
    .filter(({ stored }) => hasExpect(stored))
    .map(({ stored, signal, boundId }) => ({ handlePk: stored.pk, ids: listCandidateIds(signal, boundId) }));
  const spelling = await readSpellings(sql, questions);
  return batch.map((each) => {
    if ("refusal" in each) return each;
    const { arrival, stored, signal, boundId, hasInstances } = each;
    const admission = admit(stored.handle.settings, signal, boundId, hasExpect(stored) ? spelling(stored.pk) : asGiven);
    return "code" in admission
      ? refuseArrival(each, admission, signal.id)
      : { arrival, stored, boundId, hasInstances, admission };
  });
}

function findSenderKey(each: Admitted): StreamKey | undefined {
  if ("refusal" in each || each.hasInstances !== true) return undefined;
  const { id, signal } = each.admission;
  return id === null || signal.sender === undefined ? undefined : toSenderKey(each.stored.pk, id, signal.sender);
}

/** A machine that was replaced still has a good token, which is now its successor's. */
async function refuseReplaced({ sql }: Transaction, batch: Admitted[]): Promise<Admitted[]> {
  const keys = batch.flatMap((each) => findSenderKey(each) ?? []);
  if (keys.length === 0) return batch;
  const isReplaced = await findStoppedStreams(sql, keys);
  return batch.map((each) => {
    const key = findSenderKey(each);
    if ("refusal" in each || key === undefined || !isReplaced(key)) return each;
    return refuseArrival(each, replacedSender, each.admission.id);
  });
}

/** Reads in one round trip the records that the batch is likely to ask for: each given id, and the next numbers. */
async function preload({ signals, machines }: Transaction, batch: Admitted[]): Promise<void> {
  const numbers = new Map<StoredHandle, number>();
  const wanted = batch
    .filter((each) => "admission" in each)
    .map(({ stored, admission }) => {
      if (admission.id !== null) return { stored, id: admission.id };
      const number = numbers.get(stored) ?? getFirstAutomaticId(stored.handle.tally);
      numbers.set(stored, number + 1);
      return { stored, id: String(number) };
    });
  await signals.loadSome(wanted.map(({ stored, id }) => ({ handle_pk: stored.pk, id })));
  await machines.load(wanted);
}

async function chooseAutomaticId({ signals, machines, sql }: Transaction, stored: StoredHandle): Promise<string> {
  const { pk, handle } = stored;
  for (let number = getFirstAutomaticId(handle.tally); ; number++) {
    const id = String(number);
    if (!signals.has(pk, id) || !machines.has(stored, id)) {
      const ids = Array.from({ length: NUMBERS_READ_AHEAD }, (_, index) => String(number + index));
      await signals.load(ids.map((each) => ({ handle_pk: pk, id: each })));
      await machines.load(ids.map((each) => ({ stored, id: each })));
    }
    if (signals.get(pk, id) !== undefined || machines.get(stored, id) !== undefined) continue;
    if (!hasExpect(stored) || (await readSpelling(sql, stored, [id]))(id) === undefined) return id;
  }
}

async function storeSignal(
  transaction: Transaction,
  { arrival: { source }, stored, hasInstances }: VerifiedArrival,
  admission: Admission,
): Promise<Accepted | Refusal> {
  const { signals, nowMs } = transaction;
  let { signal } = admission;
  let id = admission.id ?? (await chooseAutomaticId(transaction, stored));
  let automatic = admission.id === null;
  if (signals.get(stored.pk, id) === undefined && !hasRoomForId(stored.handle, signal)) {
    if (signal.status !== "FAILURE") return noRoomForId;
    signal = { ...signal, notes: [...signal.notes, { code: noRoomForId.code, detail: noRoomForId.detail }] };
    id = OVERFLOW_ID;
    automatic = false;
    await signals.load([{ handle_pk: stored.pk, id }]);
    await transaction.machines.load([{ stored, id }]);
  }
  const sent = { signal, id, automatic, stray: admission.stray, source, hasInstances };
  const counted = countSignal(stored.handle, sent, signals.get(stored.pk, id), nowMs);
  if ("code" in counted) return counted;
  if (counted.record !== undefined) signals.set(stored.pk, id, counted.record);
  const record = signals.get(stored.pk, id);
  if (record !== undefined) noteSignal(transaction, stored, sent, record);
  const { machines } = stored.handle;
  await transaction.apply(
    stored,
    machines === counted.handle.machines
      ? counted
      : { ...counted, handle: Object.assign({}, counted.handle, { machines }) },
  );
  const { project, name, state, tally, settings } = stored.handle;
  return {
    project,
    name,
    id: id === NO_ID ? null : id,
    status: signal.status,
    outcome: counted.outcome,
    notes: counted.notes,
    state,
    received: countReceived(tally),
    count: getRequiredCount(settings),
  };
}

/** Stores the failure in a refused request, unless an equal request has brought it already. */
async function storeFailureOnce(transaction: Transaction, verified: VerifiedArrival, admission: Admission) {
  const { sql, signals } = transaction;
  if (admission.id === null) {
    await signals.flush();
    const { requestDigest = "" } = admission.signal;
    if (await hasRequest(sql, verified.stored.pk, requestDigest, verified.arrival.source)) return undefined;
  }
  const counted = await storeSignal(transaction, verified, admission);
  return "code" in counted ? undefined : counted;
}

/** Gives a receipt for each arrival, in order. The handles that they name are locked, or do not exist. */
async function storeSignals(transaction: Transaction, arrivals: readonly Arrival[], locked: readonly StoredHandle[]) {
  const checked = await verifySenders(transaction, arrivals, locked);
  const verified = (await fitRefusedReadings(transaction.sql, checked)).map(takeSignal);
  const batch = await refuseReplaced(transaction, await admitAll(transaction, verified));
  await preload(transaction, batch);
  const { reject, save } = await beginRejections(transaction, batch, { areSignals: true });
  const receipts: Receipt[] = [];
  const delayed = new Set<StoredHandle | undefined>();
  for (const each of batch) {
    // A short signal can replace a record of a mebibyte, and one transaction takes on only so many of those.
    if (
      "admission" in each &&
      each.admission.id !== null &&
      !transaction.signals.has(each.stored.pk, each.admission.id)
    )
      delayed.add(each.stored);
    if (delayed.has(each.stored)) {
      receipts.push("delayed");
      continue;
    }
    if ("refusal" in each) {
      receipts.push(await reject(each));
      continue;
    }
    const { arrival, stored, admission } = each;
    const id = admission.id === NO_ID ? null : admission.id;
    if ("refusal" in arrival.reading) {
      const failure = await storeFailureOnce(transaction, each, admission);
      const detail = `${arrival.reading.refusal.detail} It says failure, so a failure is stored.`;
      const refusal = { ...arrival.reading.refusal, detail };
      receipts.push({ ...(await reject({ arrival, stored, refusal, goodToken: true, id })), failure });
      continue;
    }
    const result = await storeSignal(transaction, each, admission);
    receipts.push("code" in result ? await reject({ arrival, stored, refusal: result, goodToken: true, id }) : result);
  }
  await save();
  return receipts;
}

export function ingestSignals(
  transaction: Transaction,
  { arrivals }: { arrivals: readonly Arrival[] },
): Promise<Receipt[]> {
  return storeWithoutWaiting(transaction, arrivals, (ready, locked) => storeSignals(transaction, ready, locked));
}

/** Stores the arrivals for one handle that were delayed, and waits for that handle. */
export async function ingestDelayedSignals(
  transaction: Transaction,
  { handleId, arrivals }: { handleId: string; arrivals: readonly Arrival[] },
): Promise<Receipt[]> {
  const stored = await transaction.lock({ id: handleId });
  return storeSignals(transaction, arrivals, stored === undefined ? [] : [stored]);
}
