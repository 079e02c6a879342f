// What an owner does to a handle that exists: start, extend, cancel, reset, forget, bind a token, delete.
import type { Claims } from "../auth/tokens.js";
import { HANDLE_LIMIT_IDS } from "../handles/count.js";
import { cancel, DELETED, extend, forget, reset, start } from "../handles/lifecycle.js";
import { problem, ProblemError } from "../problems/problem.js";
import { quote } from "../text/sanitize.js";
import type { Database, ProjectName } from "./database.js";
import { readSpelling } from "./expected.js";
import { Ledger } from "./ledger.js";
import { noSuchHandle, ownedReport, report, type OwnedReport, type Report } from "./reports.js";
import type { StoredHandle } from "./rows.js";
import { addToken, findToken, UNBOUND } from "./tokens.js";

export function withHandle<Result>(
  database: Database,
  named: ProjectName,
  work: (ledger: Ledger, stored: StoredHandle) => Promise<Result>,
): Promise<Result> {
  return Ledger.write(database, async (ledger) => {
    const stored = await ledger.lockByName(named.project, named.name);
    if (stored === undefined) throw noSuchHandle(named);
    return work(ledger, stored);
  });
}

function countBoundTokens(ledger: Ledger, stored: StoredHandle, change: number): Promise<void> {
  const { handle } = stored;
  return ledger.change(stored, {
    ...handle,
    tally: { ...handle.tally, boundTokens: handle.tally.boundTokens + change },
  });
}

export function startHandle(database: Database, named: ProjectName): Promise<Report> {
  return withHandle(database, named, async (ledger, stored) => {
    const step = start(stored.handle, ledger.nowMs);
    if (step !== null) await ledger.apply(stored, step);
    return report(ledger.sql, stored, ledger.nowMs);
  });
}

export function extendHandle(database: Database, named: ProjectName, seconds: number): Promise<Report> {
  return withHandle(database, named, async (ledger, stored) => {
    await ledger.apply(stored, extend(stored.handle, seconds, ledger.nowMs));
    return report(ledger.sql, stored, ledger.nowMs);
  });
}

export function cancelHandle(database: Database, named: ProjectName, reason: string | null): Promise<Report> {
  return withHandle(database, named, async (ledger, stored) => {
    await ledger.change(stored, cancel(stored.handle, reason, ledger.nowMs));
    return report(ledger.sql, stored, ledger.nowMs);
  });
}

/** The caller has already kept the old round for its waiters, before it changed anything else. */
export async function beginRound(ledger: Ledger, stored: StoredHandle, { keepToken = false } = {}): Promise<void> {
  const { sql, nowMs } = ledger;
  await sql.query("DELETE FROM signals WHERE handle_pk = ?", [stored.pk]);
  if (!keepToken) {
    await sql.query("DELETE FROM tokens WHERE handle_pk = ?", [stored.pk]);
    await addToken(sql, stored, UNBOUND);
  }
  await ledger.apply(stored, reset(stored.handle, keepToken, nowMs));
}

export function resetHandle(
  database: Database,
  named: ProjectName,
  options: { keepToken: boolean; generation: number | null },
): Promise<OwnedReport> {
  return withHandle(database, named, async (ledger, stored) => {
    if (options.generation === null || stored.handle.generation <= options.generation) {
      await ledger.keepForWaiters(stored, stored.handle.tally.lastSignalMs);
      await beginRound(ledger, stored, options);
    }
    return ownedReport(ledger.sql, stored, ledger.nowMs);
  });
}

export function forgetId(
  database: Database,
  named: ProjectName,
  givenId: string,
  { keepToken = false } = {},
): Promise<Report & { forgotten: boolean }> {
  return withHandle(database, named, async (ledger, stored) => {
    const { sql, records, nowMs } = ledger;
    const id = (await readSpelling(sql, stored, givenId)) ?? givenId;
    await records.load([{ handle_pk: stored.pk, id }]);
    const record = records.get(stored.pk, id);
    if (record !== undefined) await ledger.keepForWaiters(stored, record.atMs);
    const token = keepToken ? undefined : await findToken(sql, stored, id);
    if (token !== undefined) {
      await sql.remove("tokens", [{ id: token.tokenId }]);
      await countBoundTokens(ledger, stored, -1);
    }
    const forgotten = record !== undefined || token !== undefined;
    if (forgotten) {
      records.set(stored.pk, id, undefined);
      await records.flush();
      await ledger.apply(stored, forget(stored.handle, id, record, nowMs));
    }
    return { ...(await report(sql, stored, nowMs)), forgotten };
  });
}

/** The token that can signal only as this id. It is the same each time, until the id is forgotten. */
export function bindToken(
  database: Database,
  named: ProjectName,
  givenId: string,
): Promise<{ id: string; token: Claims }> {
  return withHandle(database, named, async (ledger, stored) => {
    const id = await readSpelling(ledger.sql, stored, givenId);
    if (id === undefined) {
      const detail = `The id ${quote(givenId)} is not one that this handle expects.`;
      throw new ProblemError(problem("unexpected_id", detail, { hint: "Add it to expect first." }));
    }
    const existing = await findToken(ledger.sql, stored, id);
    if (existing !== undefined) return { id, token: existing };
    if (stored.handle.tally.boundTokens >= HANDLE_LIMIT_IDS) {
      throw new ProblemError(problem("handle_full", "The handle has 110,000 bound tokens already."));
    }
    await countBoundTokens(ledger, stored, 1);
    return { id, token: await addToken(ledger.sql, stored, id) };
  });
}

/** Says whether there was such a handle. One that is pending is cancelled first, so that its end is told like any other. */
export function deleteHandle(database: Database, { project, name }: ProjectName): Promise<boolean> {
  return Ledger.write(database, async (ledger) => {
    const stored = await ledger.lockByName(project, name);
    if (stored === undefined) return false;
    await ledger.change(stored, cancel(stored.handle, DELETED, ledger.nowMs));
    await ledger.remove([stored]);
    return true;
  });
}
