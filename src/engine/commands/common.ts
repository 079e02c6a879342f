// What the commands that change one handle have in common.
import type { Claims } from "../../auth/tokens.js";
import { reset } from "../../handles/lifecycle.js";
import { noSuchHandle, problem, ProblemError } from "../../problems/problem.js";
import type { ProjectName, Sql } from "../../store/database.js";
import { readSpelling } from "../../store/tables/expected.js";
import type { StoredHandle } from "../../store/tables/handles.js";
import { deleteTokens, findTokens, insertToken, readOwnToken, UNBOUND } from "../../store/tables/tokens.js";
import { quote } from "../../text/sanitize.js";
import { readReport, type Report } from "../loaders/reports.js";
import { runTasks } from "../tasks/run.js";
import type { Transaction } from "../transaction/transaction.js";

/** The input of a command for one handle. */
export interface Named {
  readonly named: ProjectName;
}

export interface ChangedHandle {
  readonly id: string;
  readonly token: Claims;
  /** Undefined when the handle has tasks left. The caller then reads it by its id, which waits for them. */
  readonly report: Report | undefined;
}

export async function lockExisting(transaction: Transaction, named: ProjectName): Promise<StoredHandle> {
  const stored = await transaction.lock(named);
  if (stored === undefined) throw noSuchHandle(named);
  return stored;
}

/** Gives the id as the handle spells it. */
export async function requireExpected(sql: Sql, stored: StoredHandle, givenId: string): Promise<string> {
  const id = (await readSpelling(sql, stored, [givenId]))(givenId);
  if (id !== undefined) return id;
  const detail = `The id ${quote(givenId)} is not one that this handle expects.`;
  throw new ProblemError(problem("unexpected_id", detail, { hint: "Add it to expect first." }));
}

/** Does the tasks that a command has added, as far as one transaction should, and tells how the handle stands. */
export async function finishChange(transaction: Transaction, stored: StoredHandle): Promise<ChangedHandle> {
  const { sql, nowMs } = transaction;
  const isDone = await runTasks(transaction, stored);
  await transaction.machines.flush();
  const report = isDone ? await readReport(sql, stored, nowMs) : undefined;
  return { id: stored.handle.id, token: await readOwnToken(sql, stored), report };
}

/** Resets the handle. The caller must have called `keepForWaiters` before it changed anything else. */
export async function beginRound(transaction: Transaction, stored: StoredHandle, keepToken: boolean): Promise<void> {
  const { sql, nowMs } = transaction;
  stored.tasks.push({ kind: "deleteSignals" });
  if (stored.handle.machines.known > 0) stored.tasks.push({ kind: "deleteMachines" });
  if (!keepToken) {
    stored.tasks.push({ kind: "deleteBoundTokens" });
    await deleteTokens(sql, await findTokens(sql, stored, [UNBOUND]));
    await insertToken(sql, stored, UNBOUND);
  }
  await transaction.apply(stored, reset(stored.handle, keepToken, nowMs));
}
