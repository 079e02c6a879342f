// What an owner does to a handle that exists: start, extend, cancel, reset, forget an id, bind a token, delete.
import type { Claims } from "../../auth/tokens.js";
import { HANDLE_LIMIT_IDS } from "../../handles/count.js";
import { cancel, DELETED, extend, start } from "../../handles/lifecycle.js";
import { problem, ProblemError } from "../../problems/problem.js";
import type { ProjectName } from "../../store/database.js";
import { readSpelling } from "../../store/tables/expected.js";
import { findTokens, insertToken, toClaims } from "../../store/tables/tokens.js";
import { quote } from "../../text/sanitize.js";
import { beginRound, finishChange, lockExisting } from "../changes.js";
import { countBoundTokens, revokeTokens } from "../tasks.js";
import type { Transaction } from "../transaction.js";

export interface Named {
  readonly named: ProjectName;
}

export async function startHandle(transaction: Transaction, { named }: Named) {
  const stored = await lockExisting(transaction, named);
  const step = start(stored.handle, transaction.nowMs);
  if (step !== null) await transaction.apply(stored, step);
  return finishChange(transaction, stored);
}

export async function extendHandle(transaction: Transaction, { named, seconds }: Named & { seconds: number }) {
  const stored = await lockExisting(transaction, named);
  await transaction.apply(stored, extend(stored.handle, seconds, transaction.nowMs));
  return finishChange(transaction, stored);
}

export async function cancelHandle(transaction: Transaction, { named, reason }: Named & { reason: string | null }) {
  const stored = await lockExisting(transaction, named);
  await transaction.change(stored, cancel(stored.handle, reason, transaction.nowMs));
  return finishChange(transaction, stored);
}

/** With a `generation`, it does nothing once the handle is past that one. */
export async function resetHandle(
  transaction: Transaction,
  { named, keepToken, generation }: Named & { keepToken: boolean; generation: number | null },
) {
  const stored = await lockExisting(transaction, named);
  if (generation === null || stored.handle.generation <= generation) {
    await transaction.keepForWaiters(stored, stored.handle.tally.lastSignalMs);
    await beginRound(transaction, stored, keepToken);
  }
  return finishChange(transaction, stored);
}

export async function forgetId(
  transaction: Transaction,
  { named, id: givenId, keepToken }: Named & { id: string; keepToken: boolean },
) {
  const { sql, signals, machines } = transaction;
  const stored = await lockExisting(transaction, named);
  const id = (await readSpelling(sql, stored, [givenId]))(givenId) ?? givenId;
  await signals.load([{ handle_pk: stored.pk, id }]);
  const record = signals.get(stored.pk, id);
  if (record !== undefined) await transaction.keepForWaiters(stored, record.atMs);
  const tokens = keepToken ? [] : await findTokens(sql, stored, [id]);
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
  const id = (await readSpelling(sql, stored, [givenId]))(givenId);
  if (id === undefined) {
    const detail = `The id ${quote(givenId)} is not one that this handle expects.`;
    throw new ProblemError(problem("unexpected_id", detail, { hint: "Add it to expect first." }));
  }
  const [existing] = await findTokens(sql, stored, [id]);
  if (existing !== undefined) return { id, token: toClaims(stored, existing) };
  if (stored.handle.tally.boundTokens >= HANDLE_LIMIT_IDS)
    throw new ProblemError(problem("handle_full", "The handle has 110,000 bound tokens already."));
  countBoundTokens(transaction, stored, 1);
  return { id, token: await insertToken(sql, stored, id) };
}

/** Says whether there was such a handle. One that is pending is cancelled first, so that its end is told like any other. */
export async function deleteHandle(transaction: Transaction, { named }: Named): Promise<boolean> {
  const stored = await transaction.lock(named);
  if (stored === undefined) return false;
  await transaction.change(stored, cancel(stored.handle, DELETED, transaction.nowMs));
  await transaction.remove([stored]);
  return true;
}
