// Reading one handle. A read that finds it overdue has it settled first, under its lock: otherwise the read could tell
// of a timeout while a batch that began in time is still committing a success.
import type { Claims } from "../auth/tokens.js";
import { isOverdue } from "../handles/clock.js";
import type { Handle } from "../handles/handle.js";
import { problem, ProblemError } from "../problems/problem.js";
import type { Database, ProjectName, Sql } from "./database.js";
import { expireHandles } from "./deadlines.js";
import { missingIds, readReason } from "./evidence.js";
import { readExpect } from "./expected.js";
import { handleFromRow, type HandleRow, type StoredHandle } from "./rows.js";
import { ownToken } from "./tokens.js";

export interface Explained {
  readonly handle: Handle;
  readonly reason: string;
}

export interface Report extends Explained {
  readonly expect: string[] | null;
  readonly missing: string[] | null;
  readonly lastSeq: number;
}

export interface OwnedReport extends Report {
  readonly token: Claims;
}

export function noSuchHandle({ project, name }: ProjectName): ProblemError {
  const hint = "Check the name and the key's project. A settled handle is deleted once its keep has passed.";
  return new ProblemError(problem("handle_not_found", `The project ${project} has no handle named ${name}.`, { hint }));
}

export type Look<Result> = (sql: Sql, stored: StoredHandle, nowMs: number) => Promise<Result>;

/** Runs `look` on the handle as it is now. Undefined when there is no such handle. */
export async function lookAt<Result>(
  database: Database,
  key: ProjectName | { id: string },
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
    await expireHandles(database, [overdueId]);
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
