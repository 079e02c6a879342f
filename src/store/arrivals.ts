// The write path: a batch of requests to signal URLs becomes signals and rejections in one transaction.
import type { Claims } from "../auth/tokens.js";
import { admit, candidateIds, NO_ID, type Admission } from "../handles/admit.js";
import { count, firstAutomaticId, hasRoomForId, noRoomForId, OVERFLOW_ID, type Counted } from "../handles/count.js";
import type { Handle, Outcome } from "../handles/handle.js";
import { refuse, type Rejection } from "../handles/refuse.js";
import { problem, type Refusal } from "../problems/problem.js";
import type { Note, Reading, Signal } from "../signals/signal.js";
import type { Database } from "./database.js";
import { readSpelling, readSpellings } from "./expected.js";
import { Ledger } from "./ledger.js";
import { addRejections, type HandleIdentity } from "./rejections.js";
import type { StoredHandle } from "./rows.js";
import { UNBOUND, type TokenRow } from "./tokens.js";

export interface Arrival {
  /** Null when the URL holds nothing like an id. */
  readonly handleId: string | null;
  /** A token whose signature holds, a caller of the API, or neither. A stranger's reading is always a refusal. */
  readonly sender: Claims | "operator" | "stranger";
  readonly reading: Reading;
  readonly source: string;
  readonly userAgent: string | null;
  readonly requestId: string;
  readonly excerpt: () => string;
}

export interface Accepted {
  readonly handle: Handle;
  readonly id: string | null;
  readonly status: Signal["status"];
  readonly outcome: Outcome;
  readonly notes: Note[];
}

export interface Refused {
  readonly handle: HandleIdentity | undefined;
  readonly rejection: Rejection;
  /** The failure that was stored although its request is refused. */
  readonly failure?: Accepted;
}

export type Receipt = Accepted | Refused;

/** An arrival on its way through the checks: still standing with its signal, or refused. */
type Passage = (Standing & { signal: Signal; boundId: string | null }) | Stopped;

interface Standing {
  arrival: Arrival;
  stored: StoredHandle;
}

interface Stopped {
  arrival: Arrival;
  stored: StoredHandle | undefined;
  refusal: Refusal;
  goodToken: boolean;
  id: string | null;
}

const NUMBERS_READ_AHEAD = 64;

function checkSender(arrival: Arrival, stored: StoredHandle | undefined, tokens: Map<string, TokenRow>): Passage {
  const { sender, reading } = arrival;
  const stop = (refusal: Refusal): Stopped => ({ arrival, stored, refusal, goodToken: false, id: null });
  if (stored === undefined) {
    if (sender !== "stranger") return stop(problem("handle_gone", "The handle has been deleted."));
    if ("refusal" in reading && reading.refusal.code === "bad_http") return stop(reading.refusal);
    return stop(problem("handle_not_found", "No handle has the id in this URL."));
  }
  let boundId = null;
  if (typeof sender === "object") {
    const token = tokens.get(sender.tokenId);
    if (token?.handle_pk !== stored.pk || token.signing_key_id !== sender.signingKeyId) {
      return stop(problem("token_revoked", "The token is from before a reset, or its id was forgotten."));
    }
    if (token.bound_id !== UNBOUND) boundId = token.bound_id;
  }
  if ("signal" in reading) return { arrival, stored, signal: reading.signal, boundId };
  // An operator sees the refusal and tries again.
  if (reading.failure !== undefined && typeof sender === "object") {
    return { arrival, stored, signal: reading.failure, boundId };
  }
  return { arrival, stored, refusal: reading.refusal, goodToken: sender !== "stranger", id: boundId ?? reading.id };
}

async function checkSenders(ledger: Ledger, arrivals: readonly Arrival[]): Promise<Passage[]> {
  const locked = await ledger.lockByIds(arrivals.flatMap(({ handleId }) => handleId ?? []));
  const handles = new Map<string | null, StoredHandle>(locked.map((stored) => [stored.handle.id, stored]));
  const tokenIds = new Set(arrivals.flatMap(({ sender }) => (typeof sender === "object" ? sender.tokenId : [])));
  const rows = await ledger.sql.find<TokenRow>(
    "tokens",
    [...tokenIds].map((id) => ({ id })),
  );
  const tokens = new Map(rows.map((row) => [row.id, row]));
  return arrivals.map((arrival) => checkSender(arrival, handles.get(arrival.handleId), tokens));
}

type Admitted = (Standing & { admission: Admission }) | Stopped;

async function admitAll(ledger: Ledger, passages: Passage[]): Promise<Admitted[]> {
  const standing = passages.filter((passage) => "signal" in passage);
  const spelling = await readSpellings(
    ledger.sql,
    standing.map(({ stored, signal, boundId }) => ({ stored, ids: candidateIds(signal, boundId) })),
  );
  return passages.map((passage) => {
    if ("refusal" in passage) return passage;
    const { arrival, stored, signal, boundId } = passage;
    const admission = admit(stored.handle.settings, signal, boundId, spelling(stored));
    if ("code" in admission) return { arrival, stored, refusal: admission, goodToken: true, id: boundId ?? signal.id };
    return { arrival, stored, admission };
  });
}

/** Reads in one trip the records that the batch is likely to ask for: each given id, and the next numbers. */
function loadRecords(ledger: Ledger, batch: Admitted[]): Promise<void> {
  const numbers = new Map<StoredHandle, number>();
  const keys = batch
    .filter((each) => "admission" in each)
    .map(({ stored, admission }) => {
      if (admission.id !== null) return { handle_pk: stored.pk, id: admission.id };
      const number = numbers.get(stored) ?? firstAutomaticId(stored.handle.tally);
      numbers.set(stored, number + 1);
      return { handle_pk: stored.pk, id: String(number) };
    });
  return ledger.records.load(keys);
}

async function automaticId({ records, sql }: Ledger, stored: StoredHandle): Promise<string> {
  const { pk, handle } = stored;
  for (let number = firstAutomaticId(handle.tally); ; number++) {
    const id = String(number);
    if (!records.has(pk, id)) {
      await records.load(
        Array.from({ length: NUMBERS_READ_AHEAD }, (_, index) => ({ handle_pk: pk, id: String(number + index) })),
      );
    }
    if (records.get(pk, id) !== undefined) continue;
    if (handle.settings.expected === null || (await readSpelling(sql, stored, id)) === undefined) return id;
  }
}

async function countOne(
  ledger: Ledger,
  stored: StoredHandle,
  admission: Admission,
  source: string,
): Promise<Accepted | Refusal> {
  let { signal } = admission;
  let id = admission.id ?? (await automaticId(ledger, stored));
  let automatic = admission.id === null;
  if (ledger.records.get(stored.pk, id) === undefined && !hasRoomForId(stored.handle, signal)) {
    if (signal.status !== "FAILURE") return noRoomForId;
    signal = { ...signal, notes: [...signal.notes, { code: noRoomForId.code, detail: noRoomForId.detail }] };
    id = OVERFLOW_ID;
    automatic = false;
    await ledger.records.load([{ handle_pk: stored.pk, id }]);
  }
  const sent = { signal, id, automatic, stray: admission.stray, source };
  const counted: Counted | Refusal = count(stored.handle, sent, ledger.records.get(stored.pk, id), ledger.nowMs);
  if ("code" in counted) return counted;
  if (counted.record !== undefined) ledger.records.set(stored.pk, id, counted.record);
  await ledger.apply(stored, counted);
  const { outcome, notes } = counted;
  return { handle: stored.handle, id: id === NO_ID ? null : id, status: signal.status, outcome, notes };
}

type Deleted = ReadonlyMap<string | null, HandleIdentity>;

/** Reads in one trip what the batch's unknown handles were called, if they ever existed. */
async function findDeleted({ sql }: Ledger, batch: Admitted[]): Promise<Deleted> {
  const ids = new Set(batch.flatMap(({ arrival, stored }) => (stored === undefined ? (arrival.handleId ?? []) : [])));
  const rows = await sql.find<HandleIdentity>(
    "deleted_handles",
    [...ids].map((id) => ({ id })),
  );
  return new Map(rows.map((row) => [row.id, row]));
}

async function refuseOne(ledger: Ledger, stopped: Stopped, deleted: Deleted): Promise<Refused> {
  const { arrival, stored, refusal, goodToken, id } = stopped;
  const { handleId, source, userAgent, requestId } = arrival;
  const rejection = { refusal, goodToken, id, source, userAgent, requestId, excerpt: arrival.excerpt() };
  if (stored === undefined) return { handle: deleted.get(handleId), rejection };
  await ledger.apply(stored, refuse(stored.handle, rejection));
  return { handle: stored.handle, rejection };
}

/** Stores the failure in a refused request, unless an equal request has brought it already, and then the refusal. */
async function refuseFailure(ledger: Ledger, standing: Standing, admission: Admission, refusal: Refusal) {
  const { arrival, stored } = standing;
  const { requestDigest = "" } = admission.signal;
  const isRetry = admission.id === null && (await ledger.records.hasRequest(stored.pk, requestDigest, arrival.source));
  const counted = isRetry ? undefined : await countOne(ledger, stored, admission, arrival.source);
  const failure = counted === undefined || "code" in counted ? undefined : counted;
  const told = { ...refusal, detail: `${refusal.detail} It says failure, so a failure is stored.` };
  const stopped = { ...standing, refusal: told, goodToken: true, id: admission.id };
  return { ...(await refuseOne(ledger, stopped, new Map())), failure };
}

/** Gives a receipt for each arrival, in order, once all of them are on disk. */
export function storeArrivals(database: Database, arrivals: readonly Arrival[]): Promise<Receipt[]> {
  return Ledger.write(database, async (ledger) => {
    const batch = await admitAll(ledger, await checkSenders(ledger, arrivals));
    await loadRecords(ledger, batch);
    const deleted = await findDeleted(ledger, batch);
    const receipts: Receipt[] = [];
    for (const each of batch) {
      if ("refusal" in each) {
        receipts.push(await refuseOne(ledger, each, deleted));
        continue;
      }
      const { arrival, stored, admission } = each;
      if ("refusal" in arrival.reading) {
        receipts.push(await refuseFailure(ledger, { arrival, stored }, admission, arrival.reading.refusal));
        continue;
      }
      const result = await countOne(ledger, stored, admission, arrival.source);
      const id = admission.id === NO_ID ? null : admission.id;
      receipts.push(
        "code" in result
          ? await refuseOne(ledger, { arrival, stored, refusal: result, goodToken: true, id }, deleted)
          : result,
      );
    }
    await addRejections(
      ledger.sql,
      receipts.filter((receipt) => "rejection" in receipt),
      ledger.nowMs,
    );
    return receipts;
  });
}
