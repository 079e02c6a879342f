// Reading one handle. A read that finds it overdue has it settled first, under its lock: otherwise the read could tell
// of a timeout while a batch that began in time is still committing a success.
import type { Claims } from "../auth/tokens.js";
import { NO_ID } from "../handles/admit.js";
import { isOverdue } from "../handles/clock.js";
import type { Handle, SignalRecord, State } from "../handles/handle.js";
import { problem, ProblemError } from "../problems/problem.js";
import { Conditions } from "./conditions.js";
import type { Database, Sql } from "./database.js";
import { missingIds, readReason } from "./evidence.js";
import { readExpect, readSpelling } from "./expected.js";
import { Ledger } from "./ledger.js";
import { handleFromRow, recordFromRow, type HandleRow, type SignalRow, type StoredHandle } from "./rows.js";
import { ownToken } from "./tokens.js";

export type HandleKey = { project: string; name: string };

export interface Summary {
  readonly handle: Handle;
  readonly reason: string;
}

export interface Report extends Summary {
  readonly expect: string[] | null;
  readonly missing: string[] | null;
  readonly lastSeq: number;
}

export interface OwnedReport extends Report {
  readonly token: Claims;
}

export function noSuchHandle({ project, name }: HandleKey): ProblemError {
  const hint = "Check the name and the key's project. A settled handle is deleted once its keep has passed.";
  return new ProblemError(problem("handle_not_found", `The project ${project} has no handle named ${name}.`, { hint }));
}

export type Look<Result> = (sql: Sql, stored: StoredHandle, nowMs: number) => Promise<Result>;

/** Runs `look` on the handle as it is now. Undefined when there is no such handle. */
export async function lookAt<Result>(
  database: Database,
  key: HandleKey | { id: string },
  look: Look<Result>,
): Promise<Result | undefined> {
  for (;;) {
    const seen = await database.read(async (sql) => {
      const [row] = await sql.find<HandleRow>("handles", [key]);
      if (row === undefined) return { result: undefined };
      const stored = handleFromRow(row);
      const nowMs = await sql.now();
      return isOverdue(stored.handle, nowMs) ? { overdueId: row.id } : { result: await look(sql, stored, nowMs) };
    });
    const { overdueId } = seen;
    if (overdueId === undefined) return seen.result;
    await Ledger.write(database, (ledger) => ledger.lockByIds([overdueId]));
  }
}

export async function report(sql: Sql, stored: StoredHandle, nowMs: number): Promise<Report> {
  const expect = await readExpect(sql, stored);
  const missing = expect && (await missingIds(sql, stored.pk, expect.length));
  return {
    handle: stored.handle,
    reason: await readReason(sql, stored, nowMs),
    expect,
    missing,
    lastSeq: stored.lastSeq,
  };
}

export async function ownedReport(sql: Sql, stored: StoredHandle, nowMs: number): Promise<OwnedReport> {
  return { ...(await report(sql, stored, nowMs)), token: await ownToken(sql, stored) };
}

/** The latest that one machine has said. */
export async function recordOf(sql: Sql, stored: StoredHandle, id: string): Promise<SignalRecord | undefined> {
  const spelled = (await readSpelling(sql, stored, id)) ?? id;
  const [row] = await sql.find<SignalRow>("signals", [{ handle_pk: stored.pk, id: spelled }]);
  return row && recordFromRow(row);
}

export async function recordsOf(
  sql: Sql,
  handlePk: number,
  page: { afterId?: string; status?: SignalRecord["status"]; limit: number; brief: boolean },
): Promise<SignalRecord[]> {
  const where = new Conditions().add("handle_pk = ? AND id > ?", handlePk, page.afterId ?? NO_ID);
  if (page.status !== undefined) where.add("status = ?", page.status);
  const rows = await sql.query<SignalRow>(
    `SELECT id, status, at_ms, late, automatic, stray, source, reason, notes, ${page.brief ? "NULL AS data, NULL AS log" : "data, log"}
     FROM signals WHERE ${where.text} ORDER BY id LIMIT ?`,
    [...where.values, page.limit],
  );
  return rows.map(recordFromRow);
}

/** Each result's id and data, in the order of their arrival. */
export function dataOf(sql: Sql, handlePk: number): Promise<{ id: string; data: string | null }[]> {
  return sql.query("SELECT id, data FROM signals WHERE handle_pk = ? AND status <> 'PROGRESS' ORDER BY at_ms, id", [
    handlePk,
  ]);
}

/** As little as tells a waiter whether to look again. */
export interface Mark {
  pk: number;
  id: string;
  state: State;
  last_seq: number;
}

export function marksOf(sql: Sql, handleIds: readonly string[]): Promise<Mark[]> {
  return sql.find<Mark>(
    "handles",
    handleIds.map((id) => ({ id })),
    { columns: "pk, id, state, last_seq" },
  );
}
