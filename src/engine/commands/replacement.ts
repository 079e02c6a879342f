// Takes away what the machines that were replaced had reported. Each command is safe to repeat.
import type { Claims } from "../../auth/tokens.js";
import { openCheckpoint } from "../../handles/replacement/retire.js";
import { invalid, invalidFields } from "../../problems/problem.js";
import { readSpelling } from "../../store/tables/expected.js";
import {
  findTokens,
  findTokensById,
  parseRevision,
  readOwnTokenRow,
  renewTokens,
  setRevision,
  toClaims,
} from "../../store/tables/tokens.js";
import { forgetRefusals } from "../transaction/machine-records.js";
import { addBoundToken, revokeTokens } from "../transaction/tokens.js";
import type { Transaction } from "../transaction/transaction.js";
import { finishChange, lockExisting, requireExpected, type Named } from "./common.js";

export interface Replacement extends Named {
  readonly id: string;
  readonly revision: string;
  readonly keepToken: boolean;
  readonly keepResult: boolean;
  /** An earlier token of this handle, to make good again in place of a new one. */
  readonly restored?: Claims;
}

/** Does nothing while the id is at this revision. */
export async function replaceMachine(transaction: Transaction, input: Replacement) {
  const { sql, signals, machines } = transaction;
  const { revision, keepToken, keepResult, restored } = input;
  const stored = await lockExisting(transaction, input.named);
  const id = await requireExpected(sql, stored, input.id);
  let [token] = await findTokens(sql, stored, [id]);
  if (token !== undefined && parseRevision(token) === revision)
    return { ...(await finishChange(transaction, stored)), id, bound: toClaims(stored, token), replaced: false };

  if (restored !== undefined) {
    const [inUse] = await findTokensById(sql, [restored.tokenId]);
    if (restored.handleId !== stored.handle.id || (inUse !== undefined && inUse.id !== token?.id))
      throw invalidFields(["token"], "token is that of another handle or id.", "Give the token that this machine had.");
  }
  if (token !== undefined && keepToken) {
    await setRevision(sql, token, revision);
  } else {
    await revokeTokens(transaction, stored, token === undefined ? [] : [token]);
    token = await addBoundToken(transaction, stored, id, { revision, restored });
  }

  await signals.load([{ handle_pk: stored.pk, id }]);
  await machines.load([{ stored, id }]);
  const record = signals.get(stored.pk, id);
  if (!keepResult) await forgetRefusals(transaction, stored, [{ id }]);
  if (!keepResult && (record !== undefined || machines.get(stored, id) !== undefined)) {
    if (record !== undefined) await transaction.keepForWaiters(stored, record.atMs);
    stored.tasks.push({ kind: "forget", id, isReplaced: true });
  }
  return { ...(await finishChange(transaction, stored)), id, bound: toClaims(stored, token), replaced: true };
}

export async function checkpointHandle(transaction: Transaction, { named }: Named) {
  const stored = await lockExisting(transaction, named);
  await transaction.change(stored, openCheckpoint(stored.handle, transaction.nowMs));
  return { ...(await finishChange(transaction, stored)), atMs: stored.handle.tally.checkpoint?.atMs ?? 0 };
}

export interface Retirement extends Named {
  readonly ids: readonly string[];
  /** At most so many of the earlier successes that are left go on counting. */
  readonly keep: number | null;
  /** Leaves the checkpoint open. */
  readonly more: boolean;
}

/** Forgets those of the ids that have said nothing since the checkpoint. Their tokens stay. */
export async function retireResults(transaction: Transaction, { named, ids, keep, more }: Retirement) {
  const { sql } = transaction;
  const stored = await lockExisting(transaction, named);
  const { tally } = stored.handle;
  if (tally.checkpoint === undefined)
    throw invalid(`The handle ${named.name} has no checkpoint in this generation.`, "Take one before machines change.");
  await transaction.keepForWaiters(stored, tally.lastSignalMs);
  const spell = await readSpelling(sql, stored, ids);
  stored.tasks.push({ kind: "retire", ids: [...new Set(ids.map((id) => spell(id) ?? id))], keep, more });
  return finishChange(transaction, stored);
}

/** Gives the handle and each bound id a new token, and leaves their results and revisions as they are. */
export async function revokeAllTokens(transaction: Transaction, { named }: Named) {
  const stored = await lockExisting(transaction, named);
  await renewTokens(transaction.sql, [await readOwnTokenRow(transaction.sql, stored)]);
  stored.tasks.push({ kind: "renewBoundTokens" });
  transaction.addEvent(stored, "life", { type: "revoked" });
  return finishChange(transaction, stored);
}
