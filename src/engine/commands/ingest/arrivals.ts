// What all requests to a handle's URLs go through, whether they are signals or a machine's other calls: the lock on
// their handles, the check of their tokens, and the record of those that are refused.
import type { Claims } from "../../../auth/tokens.js";
import { markIfFatal, refuse, type Rejection } from "../../../handles/counting/refuse.js";
import { problem, type Refusal } from "../../../problems/problem.js";
import type { ExcerptMarks } from "../../../signals/excerpt.js";
import type { Reading } from "../../../signals/signal.js";
import { findDeletedNames, type HandleIdentity } from "../../../store/tables/deleted-handles.js";
import { findHandleIds, type StoredHandle } from "../../../store/tables/handles.js";
import { saveRejections, type NewRejection } from "../../../store/tables/rejections.js";
import { findTokensById, UNBOUND, type TokenRow } from "../../../store/tables/tokens.js";
import type { Transaction } from "../../transaction/transaction.js";

export interface Arrival<Content extends object = Reading> {
  /** Null when the URL holds nothing like an id. */
  readonly handleId: string | null;
  /** A token whose signature holds, a caller of the API, or neither. The reading of the last is always a refusal. */
  readonly sender: Claims | "operator" | "unverified";
  readonly reading: Content;
  readonly source: string;
  readonly userAgent: string | null;
  readonly requestId: string;
  /** A part of the body, which is stored if the request is refused. */
  readonly excerpt: string;
  readonly marks?: ExcerptMarks;
}

export interface Refused {
  readonly refusal: Refusal;
  readonly handle: HandleIdentity | undefined;
}

/** An arrival that is "delayed" was left alone, as were those after it for the same handle. It has to be sent again. */
export type Delayed = "delayed";

/** An arrival whose handle exists, and whose token has not been revoked. */
export interface VerifiedArrival<Content extends object = Reading> {
  readonly arrival: Arrival<Content>;
  readonly stored: StoredHandle;
  readonly boundId: string | null;
  /** An engine names the machines that hold its token. */
  readonly hasInstances?: boolean;
}

/** An arrival that has failed a check. */
export interface RefusedArrival extends Pick<Rejection, "refusal" | "goodToken" | "id"> {
  readonly arrival: Arrival<object>;
  readonly stored: StoredHandle | undefined;
}

export const isTokenGood = (token: TokenRow | undefined, stored: StoredHandle, claims: Claims): token is TokenRow =>
  token?.handle_pk === stored.pk && token.signing_key_id === claims.signingKeyId;

function verifySender<Content extends object>(
  arrival: Arrival<Content>,
  stored: StoredHandle | undefined,
  tokens: Map<string, TokenRow>,
): VerifiedArrival<Content> | RefusedArrival {
  const { sender, reading } = arrival;
  const refuseToken = (refusal: Refusal): RefusedArrival => ({ arrival, stored, refusal, goodToken: false, id: null });
  if (stored === undefined) {
    if (sender !== "unverified") return refuseToken(problem("handle_gone", "The handle has been deleted."));
    const { refusal } = reading as { refusal?: Refusal };
    return refuseToken(
      refusal?.code === "bad_http" ? refusal : problem("handle_not_found", "No handle has the id in this URL."),
    );
  }
  if (typeof sender !== "object") return { arrival, stored, boundId: null };
  const token = tokens.get(sender.tokenId);
  if (!isTokenGood(token, stored, sender))
    return refuseToken(
      problem(
        "token_revoked",
        "The token is from before a reset, or its owner revoked it, as when a machine is replaced.",
      ),
    );
  const boundId = token.bound_id === UNBOUND ? null : token.bound_id;
  return { arrival, stored, boundId, hasInstances: token.instances !== null };
}

export async function verifySenders<Content extends object>(
  { sql }: Transaction,
  arrivals: readonly Arrival<Content>[],
  locked: readonly StoredHandle[],
) {
  const handles = new Map<string | null, StoredHandle>(locked.map((stored) => [stored.handle.id, stored]));
  const tokenIds = new Set<string>();
  for (const { sender } of arrivals) if (typeof sender === "object") tokenIds.add(sender.tokenId);
  const tokens = new Map((await findTokensById(sql, tokenIds)).map((row) => [row.id, row]));
  return arrivals.map((arrival) => verifySender(arrival, handles.get(arrival.handleId), tokens));
}

/** Refuses an arrival whose token is good, or was never verified. `id` is the one that it gave. */
export function refuseArrival(
  { arrival, stored, boundId }: VerifiedArrival<object>,
  refusal: Refusal,
  id: string | null,
): RefusedArrival {
  return { arrival, stored, refusal, goodToken: arrival.sender !== "unverified", id: boundId ?? id };
}

/** Gives the functions that record a batch's refusals, and that store them at its end. */
export async function beginRejections(
  transaction: Transaction,
  batch: readonly Pick<RefusedArrival, "arrival" | "stored">[],
  { areSignals }: { areSignals: boolean },
) {
  const { sql, nowMs } = transaction;
  const unknownIds = new Set(batch.flatMap(({ arrival, stored }) => (stored ? [] : (arrival.handleId ?? []))));
  const deleted = new Map<string | null, HandleIdentity>(
    (await findDeletedNames(sql, [...unknownIds])).map((handle) => [handle.id, handle]),
  );
  const rejections: NewRejection[] = [];

  async function reject({ arrival, stored, refusal, goodToken, id }: RefusedArrival): Promise<Refused> {
    const { handleId, source, userAgent, requestId, excerpt, marks } = arrival;
    const rejection = { refusal, goodToken, id, source, userAgent, requestId, excerpt, marks };
    const fatalSince = stored && markIfFatal(stored.handle, rejection, areSignals);
    if (stored !== undefined) await transaction.apply(stored, refuse(stored.handle, rejection, areSignals));
    const known = stored?.handle ?? deleted.get(handleId);
    const handle = known && { id: known.id, project: known.project, name: known.name };
    transaction.noteListChange(handle?.project ?? "");
    rejections.push({ handle, generation: stored?.handle.generation ?? 0, rejection, fatalSince });
    return { refusal, handle };
  }
  return { reject, save: () => saveRejections(sql, rejections, nowMs) };
}

/** Gives a receipt for each arrival, in order. The handles that they name are locked, or do not exist. */
type Store<Content extends object, Receipt> = (
  arrivals: readonly Arrival<Content>[],
  locked: readonly StoredHandle[],
) => Promise<Receipt[]>;

/** Stores a batch without waiting for any handle. One that is locked elsewhere, or has tasks left, is delayed. */
export async function storeWithoutWaiting<Content extends object, Receipt>(
  transaction: Transaction,
  arrivals: readonly Arrival<Content>[],
  store: Store<Content, Receipt>,
): Promise<(Receipt | Delayed)[]> {
  const ids = [...new Set(arrivals.map(({ handleId }) => handleId))].filter((id) => id !== null);
  const keys = ids.map((id) => ({ id }));
  const locked = (await transaction.lockAll(keys, "skip")).filter(({ tasks }) => tasks.length === 0);
  if (locked.length === ids.length) return store(arrivals, locked);

  const lockedIds = new Set(locked.map(({ handle }) => handle.id));
  const otherIds = ids.filter((id) => !lockedIds.has(id));
  const busyIds = new Set<string | null>(await findHandleIds(transaction.sql, otherIds));
  const ready = arrivals.filter(({ handleId }) => !busyIds.has(handleId));
  const receipts = (await store(ready, locked)).reverse();
  return arrivals.map(({ handleId }) => (busyIds.has(handleId) ? undefined : receipts.pop()) ?? "delayed");
}
