// The write path: a batch of requests to signal URLs becomes signals and rejections in one transaction.
import type { Claims } from "../../auth/tokens.js";
import { admit, listCandidateIds, NO_ID, type Admission } from "../../handles/admit.js";
import { count, getFirstAutomaticId, hasRoomForId, noRoomForId, OVERFLOW_ID } from "../../handles/count.js";
import { getRequiredCount, type Outcome, type State } from "../../handles/handle.js";
import { refuse, type Rejection } from "../../handles/refuse.js";
import { problem, type Refusal } from "../../problems/problem.js";
import type { Note, Reading, Signal, Status } from "../../signals/signal.js";
import type { ProjectName } from "../../store/database.js";
import { findDeletedNames, type HandleIdentity } from "../../store/tables/deleted-handles.js";
import { readSpelling, readSpellings } from "../../store/tables/expected.js";
import { findHandleIds, type StoredHandle } from "../../store/tables/handles.js";
import { saveRejections } from "../../store/tables/rejections.js";
import { hasRequest } from "../../store/tables/signals.js";
import { findTokensById, UNBOUND, type TokenRow } from "../../store/tables/tokens.js";
import type { Transaction } from "../transaction.js";

/** Any request to a signal URL. It ends as a signal or a refusal. */
export interface Arrival {
  /** Null when the URL holds nothing like an id. */
  readonly handleId: string | null;
  /** A token whose signature holds, a caller of the API, or neither. The reading of the last is always a refusal. */
  readonly sender: Claims | "operator" | "unverified";
  readonly reading: Reading;
  readonly source: string;
  readonly userAgent: string | null;
  readonly requestId: string;
  /** The beginning of the body, which is stored if the request is refused. */
  readonly excerpt: string;
}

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

interface Refused {
  readonly refusal: Refusal;
  readonly handle: HandleIdentity | undefined;
  /** The failure that was stored although its request is refused. */
  readonly failure?: Accepted;
}

/** An arrival that is "delayed" was left alone, as were those after it for the same handle. It has to be sent again. */
export type Receipt = Accepted | Refused | "delayed";

/** An arrival that has passed the checks so far. */
interface Passing {
  readonly arrival: Arrival;
  readonly stored: StoredHandle;
}

/** An arrival that has failed one. */
interface Failing extends Pick<Rejection, "refusal" | "goodToken" | "id"> {
  readonly arrival: Arrival;
  readonly stored: StoredHandle | undefined;
}

type Verified = (Passing & { signal: Signal; boundId: string | null }) | Failing;
type Admitted = (Passing & { admission: Admission }) | Failing;

const NUMBERS_READ_AHEAD = 64;

function verifySender(arrival: Arrival, stored: StoredHandle | undefined, tokens: Map<string, TokenRow>): Verified {
  const { sender, reading } = arrival;
  const fail = (refusal: Refusal): Failing => ({ arrival, stored, refusal, goodToken: false, id: null });
  if (stored === undefined) {
    if (sender !== "unverified") return fail(problem("handle_gone", "The handle has been deleted."));
    if ("refusal" in reading && reading.refusal.code === "bad_http") return fail(reading.refusal);
    return fail(problem("handle_not_found", "No handle has the id in this URL."));
  }
  let boundId = null;
  if (typeof sender === "object") {
    const token = tokens.get(sender.tokenId);
    if (token?.handle_pk !== stored.pk || token.signing_key_id !== sender.signingKeyId)
      return fail(problem("token_revoked", "The token is from before a reset, or its id was forgotten."));
    if (token.bound_id !== UNBOUND) boundId = token.bound_id;
  }
  if ("signal" in reading) return { arrival, stored, signal: reading.signal, boundId };
  // The failure in an operator's refused request is not stored, since the operator sees the refusal and tries again.
  if (reading.failure !== undefined && typeof sender === "object")
    return { arrival, stored, signal: reading.failure, boundId };
  return { arrival, stored, refusal: reading.refusal, goodToken: sender !== "unverified", id: boundId ?? reading.id };
}

async function verifySenders({ sql }: Transaction, arrivals: readonly Arrival[], locked: readonly StoredHandle[]) {
  const handles = new Map<string | null, StoredHandle>(locked.map((stored) => [stored.handle.id, stored]));
  const tokenIds = new Set<string>();
  for (const { sender } of arrivals) if (typeof sender === "object") tokenIds.add(sender.tokenId);
  const tokens = new Map((await findTokensById(sql, tokenIds)).map((row) => [row.id, row]));
  return arrivals.map((arrival) => verifySender(arrival, handles.get(arrival.handleId), tokens));
}

const hasExpect = ({ handle }: StoredHandle) => handle.settings.expected !== null;
const asGiven = (id: string) => id;

async function admitAll({ sql }: Transaction, batch: Verified[]): Promise<Admitted[]> {
  const questions = batch
    .filter((each) => "signal" in each)
    .filter(({ stored }) => hasExpect(stored))
    .map(({ stored, signal, boundId }) => ({ handlePk: stored.pk, ids: listCandidateIds(signal, boundId) }));
  const spelling = await readSpellings(sql, questions);
  return batch.map((each) => {
    if ("refusal" in each) return each;
    const { arrival, stored, signal, boundId } = each;
    const admission = admit(stored.handle.settings, signal, boundId, hasExpect(stored) ? spelling(stored.pk) : asGiven);
    if ("code" in admission) return { arrival, stored, refusal: admission, goodToken: true, id: boundId ?? signal.id };
    return { arrival, stored, admission };
  });
}

/** Reads in one round trip the records that the batch is likely to ask for: each given id, and the next numbers. */
function preloadSignals({ signals }: Transaction, batch: Admitted[]): Promise<void> {
  const numbers = new Map<StoredHandle, number>();
  const keys = batch
    .filter((each) => "admission" in each)
    .map(({ stored, admission }) => {
      if (admission.id !== null) return { handle_pk: stored.pk, id: admission.id };
      const number = numbers.get(stored) ?? getFirstAutomaticId(stored.handle.tally);
      numbers.set(stored, number + 1);
      return { handle_pk: stored.pk, id: String(number) };
    });
  return signals.loadSome(keys);
}

async function chooseAutomaticId({ signals, sql }: Transaction, stored: StoredHandle): Promise<string> {
  const { pk, handle } = stored;
  for (let number = getFirstAutomaticId(handle.tally); ; number++) {
    const id = String(number);
    if (!signals.has(pk, id)) {
      await signals.load(
        Array.from({ length: NUMBERS_READ_AHEAD }, (_, index) => ({ handle_pk: pk, id: String(number + index) })),
      );
    }
    if (signals.get(pk, id) !== undefined) continue;
    if (!hasExpect(stored) || (await readSpelling(sql, stored, [id]))(id) === undefined) return id;
  }
}

async function countSignal(
  transaction: Transaction,
  { arrival: { source }, stored }: Passing,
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
  }
  const sent = { signal, id, automatic, stray: admission.stray, source };
  const counted = count(stored.handle, sent, signals.get(stored.pk, id), nowMs);
  if ("code" in counted) return counted;
  if (counted.record !== undefined) signals.set(stored.pk, id, counted.record);
  await transaction.apply(stored, counted);
  const { project, name, state, tally, settings } = stored.handle;
  return {
    project,
    name,
    id: id === NO_ID ? null : id,
    status: signal.status,
    outcome: counted.outcome,
    notes: counted.notes,
    state,
    received: tally.received,
    count: getRequiredCount(settings),
  };
}

/** Stores the failure in a refused request, unless an equal request has brought it already. */
async function countFailureOnce(transaction: Transaction, passing: Passing, admission: Admission) {
  const { sql, signals } = transaction;
  if (admission.id === null) {
    await signals.flush();
    const { requestDigest = "" } = admission.signal;
    if (await hasRequest(sql, passing.stored.pk, requestDigest, passing.arrival.source)) return undefined;
  }
  const counted = await countSignal(transaction, passing, admission);
  return "code" in counted ? undefined : counted;
}

/** Gives a receipt for each arrival, in order. The handles that they name are locked, or do not exist. */
async function ingest(transaction: Transaction, arrivals: readonly Arrival[], locked: readonly StoredHandle[]) {
  const { sql, nowMs } = transaction;
  const batch = await admitAll(transaction, await verifySenders(transaction, arrivals, locked));
  await preloadSignals(transaction, batch);
  const unknownIds = new Set(batch.flatMap(({ arrival, stored }) => (stored ? [] : (arrival.handleId ?? []))));
  const deleted = new Map<string | null, HandleIdentity>(
    (await findDeletedNames(sql, [...unknownIds])).map((handle) => [handle.id, handle]),
  );
  const rejections: { handle: HandleIdentity | undefined; rejection: Rejection }[] = [];

  async function reject({ arrival, stored, refusal, goodToken, id }: Failing): Promise<Refused> {
    const { handleId, source, userAgent, requestId, excerpt } = arrival;
    const rejection = { refusal, goodToken, id, source, userAgent, requestId, excerpt };
    if (stored !== undefined) await transaction.apply(stored, refuse(stored.handle, rejection));
    const known = stored?.handle ?? deleted.get(handleId);
    const handle = known && { id: known.id, project: known.project, name: known.name };
    rejections.push({ handle, rejection });
    return { refusal, handle };
  }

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
      const failure = await countFailureOnce(transaction, each, admission);
      const detail = `${arrival.reading.refusal.detail} It says failure, so a failure is stored.`;
      const refusal = { ...arrival.reading.refusal, detail };
      receipts.push({ ...(await reject({ arrival, stored, refusal, goodToken: true, id })), failure });
      continue;
    }
    const result = await countSignal(transaction, each, admission);
    receipts.push("code" in result ? await reject({ arrival, stored, refusal: result, goodToken: true, id }) : result);
  }
  await saveRejections(sql, rejections, nowMs);
  return receipts;
}

/** Stores a batch without waiting for any handle. One that is locked elsewhere, or has tasks left, is delayed. */
export async function ingestSignals(
  transaction: Transaction,
  { arrivals }: { arrivals: readonly Arrival[] },
): Promise<Receipt[]> {
  const ids = [...new Set(arrivals.map(({ handleId }) => handleId))].filter((id) => id !== null);
  const keys = ids.map((id) => ({ id }));
  const locked = (await transaction.lockAll(keys, "skip")).filter(({ tasks }) => tasks.length === 0);
  if (locked.length === ids.length) return ingest(transaction, arrivals, locked);

  const lockedIds = new Set(locked.map(({ handle }) => handle.id));
  const otherIds = ids.filter((id) => !lockedIds.has(id));
  const busyIds = new Set<string | null>(await findHandleIds(transaction.sql, otherIds));
  const ready = arrivals.filter(({ handleId }) => !busyIds.has(handleId));
  const receipts = (await ingest(transaction, ready, locked)).reverse();
  return arrivals.map(({ handleId }) => (busyIds.has(handleId) ? undefined : receipts.pop()) ?? "delayed");
}

/** Stores the arrivals for one handle that were delayed, and waits for that handle. */
export async function ingestDelayedSignals(
  transaction: Transaction,
  { handleId, arrivals }: { handleId: string; arrivals: readonly Arrival[] },
): Promise<Receipt[]> {
  const stored = await transaction.lock({ id: handleId });
  return ingest(transaction, arrivals, stored === undefined ? [] : [stored]);
}
