// What an owner does to a handle that exists: start, extend, cancel, reset, forget an id, bind a token, delete.
import type { Claims } from "../../auth/tokens.js";
import { isHeld } from "../../handles/handle.js";
import { cancel, DELETED, extend, start } from "../../handles/lifecycle.js";
import { noSuchHandle } from "../../problems/problem.js";
import { resolveId } from "../../store/tables/expected.js";
import { findTokens, parseRevision, readOwnTokenRow, setRevision, toClaims } from "../../store/tables/tokens.js";
import { forgetRefusals } from "../transaction/machine-records.js";
import { addBoundToken, revokeTokens } from "../transaction/tokens.js";
import type { Transaction } from "../transaction/transaction.js";
import { beginRound, finishChange, lockExisting, requireExpected, type Named } from "./common.js";

/** With a `handleId`, another handle that has since taken the name will not do. */
export async function startHandle(
  transaction: Transaction,
  { named, handleId, reopens = true }: Named & { handleId?: string; reopens?: boolean },
) {
  const stored = await lockExisting(transaction, named);
  if (stored.handle.id !== (handleId ?? stored.handle.id)) throw noSuchHandle(named);
  const step = reopens || isHeld(stored.handle) ? start(stored.handle, transaction.nowMs) : null;
  // A waiter goes on from the start itself, which is also where a reopening keeps the old verdict for other waiters.
  const lastSeq = stored.lastSeq + (step === null ? 0 : 1);
  if (step !== null) await transaction.apply(stored, step);
  return { ...(await finishChange(transaction, stored)), started: step !== null, lastSeq };
}

export async function extendHandle(transaction: Transaction, { named, seconds }: Named & { seconds: number }) {
  const stored = await lockExisting(transaction, named);
  await transaction.apply(stored, extend(stored.handle, seconds, transaction.nowMs));
  return finishChange(transaction, stored);
}

export async function cancelHandle(transaction: Transaction, { named, reason }: Named & { reason: string | null }) {
  const stored = await lockExisting(transaction, named);
  const changed = stored.handle.state === "pending";
  await transaction.change(stored, cancel(stored.handle, reason, transaction.nowMs));
  return { ...(await finishChange(transaction, stored)), changed };
}

/** With a `generation`, it does nothing once the handle is past that one, and with a `revision` while it is at that. */
export async function resetHandle(
  transaction: Transaction,
  {
    named,
    keepToken,
    generation,
    revision,
  }: Named & { keepToken: boolean; generation: number | null; revision: string | null },
) {
  const { sql } = transaction;
  const stored = await lockExisting(transaction, named);
  const isAtRevision = revision !== null && parseRevision(await readOwnTokenRow(sql, stored)) === revision;
  const changed = !isAtRevision && (generation === null || stored.handle.generation <= generation);
  if (changed) {
    await transaction.keepForWaiters(stored, stored.handle.tally.lastSignalMs);
    await beginRound(transaction, stored, keepToken);
    if (revision !== null) await setRevision(sql, await readOwnTokenRow(sql, stored), revision);
  }
  return { ...(await finishChange(transaction, stored)), changed };
}

/** With a `revision`, it does nothing unless the id is at that. */
export async function forgetId(
  transaction: Transaction,
  { named, id: givenId, keepToken, revision }: Named & { id: string; keepToken: boolean; revision?: string },
) {
  const { sql, signals, machines } = transaction;
  const stored = await lockExisting(transaction, named);
  const id = await resolveId(sql, stored, givenId);
  const bound = await findTokens(sql, stored, [id]);
  if (revision !== undefined && !bound.some((token) => parseRevision(token) === revision))
    return { ...(await finishChange(transaction, stored)), forgotten: false };
  await signals.load([{ handle_pk: stored.pk, id }]);
  const record = signals.get(stored.pk, id);
  if (record !== undefined) await transaction.keepForWaiters(stored, record.atMs);
  await forgetRefusals(transaction, stored, [{ id }]);
  const tokens = keepToken ? [] : bound;
  await machines.load([{ stored, id }]);
  const forgotten = record !== undefined || machines.get(stored, id) !== undefined || tokens.length > 0;
  if (forgotten) {
    await revokeTokens(transaction, stored, tokens);
    stored.tasks.push({ kind: "forget", id });
  }
  return { ...(await finishChange(transaction, stored)), forgotten };
}

/** Gives the token that can signal only as this id. It is the same each time, until the id is forgotten. */
export async function bindToken(
  transaction: Transaction,
  { named, id: givenId }: Named & { id: string },
): Promise<{ id: string; token: Claims }> {
  const { sql } = transaction;
  const stored = await lockExisting(transaction, named);
  const id = await requireExpected(sql, stored, givenId);
  const [existing] = await findTokens(sql, stored, [id]);
  if (existing !== undefined) return { id, token: toClaims(stored, existing) };
  return { id, token: toClaims(stored, await addBoundToken(transaction, stored, id)) };
}

/** Says whether there was such a handle. One that is pending is cancelled first, so that its end is told like any other. */
export async function deleteHandle(transaction: Transaction, { named }: Named): Promise<boolean> {
  const stored = await transaction.lock(named);
  if (stored === undefined) return false;
  await transaction.change(stored, cancel(stored.handle, DELETED, transaction.nowMs));
  await transaction.remove([stored]);
  return true;
}
