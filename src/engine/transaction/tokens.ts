// Changes to bound tokens, which keep the handle's count of them right.
import { HANDLE_LIMIT_IDS } from "../../handles/counting/count.js";
import { problem, ProblemError } from "../../problems/problem.js";
import type { StoredHandle } from "../../store/tables/handles.js";
import { deleteTokens, insertToken, type NewTokenOptions, type TokenRow } from "../../store/tables/tokens.js";
import type { Transaction } from "./transaction.js";

export function addBoundToken(transaction: Transaction, stored: StoredHandle, id: string, options?: NewTokenOptions) {
  const { boundTokens } = stored.handle.tally;
  if (boundTokens >= HANDLE_LIMIT_IDS)
    throw new ProblemError(problem("handle_full", "The handle has 110,000 bound tokens already."));
  transaction.changeTally(stored, { boundTokens: boundTokens + 1 });
  return insertToken(transaction.sql, stored, id, options);
}

export async function revokeTokens(transaction: Transaction, stored: StoredHandle, tokens: readonly TokenRow[]) {
  await deleteTokens(transaction.sql, tokens);
  transaction.changeTally(stored, { boundTokens: stored.handle.tally.boundTokens - tokens.length });
}
