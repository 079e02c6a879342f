import { roundBeganMs } from "../handles/outages.js";
import { missingCount, NAMED, renderReason, renderVerdict, type Evidence, type Heard } from "../handles/reason.js";
import type { Sql } from "./database.js";
import { EXPECTED_OF_HANDLE } from "./expected.js";
import { readOutages } from "./outages.js";
import type { StoredHandle } from "./rows.js";

export async function missingIds(sql: Sql, handlePk: number, limit: number): Promise<string[]> {
  // Not a join: PostgreSQL's statistics know nothing of a new handle, so it would compare each id with each signal.
  const rows = await sql.query<{ id: string }>(
    `SELECT id FROM ${EXPECTED_OF_HANDLE} AND coalesce(
       (SELECT status FROM signals WHERE signals.handle_pk = expected.handle_pk AND signals.id = expected.id), 'PROGRESS'
     ) = 'PROGRESS' ORDER BY position LIMIT ?`,
    [handlePk, limit],
  );
  return rows.map(({ id }) => id);
}

const HEARD = {
  failed: { where: "status = 'FAILURE'", order: "ASC" },
  failedLate: { where: "status = 'FAILURE' AND late = 1", order: "ASC" },
  inProgress: { where: "status = 'PROGRESS'", order: "DESC" },
};

async function heard(sql: Sql, handlePk: number, kind: keyof typeof HEARD, limit: number): Promise<Heard[]> {
  const { where, order } = HEARD[kind];
  // The test against SUCCESS is what lets the partial index serve.
  const rows = await sql.query<{ id: string; reason: string; at_ms: number }>(
    `SELECT id, reason, at_ms FROM signals WHERE handle_pk = ? AND status <> 'SUCCESS' AND ${where}
     ORDER BY at_ms ${order}, id ${order} LIMIT ?`,
    [handlePk, limit],
  );
  return rows.map(({ id, reason, at_ms }) => ({ id, reason: JSON.parse(reason) as string, atMs: at_ms }));
}

/** Asks only for what the tally says is there, so most handles cost no query at all. */
async function evidenceOf(sql: Sql, { pk, handle }: StoredHandle): Promise<Evidence> {
  const waiting = handle.state === "pending" || handle.state === "timed_out";
  const { failures, inProgress } = handle.tally;
  return {
    missing: waiting && missingCount(handle) > 0 ? await missingIds(sql, pk, NAMED.missing) : [],
    failed: failures > 0 ? await heard(sql, pk, "failed", NAMED.failed) : [],
    inProgress: waiting && inProgress > 0 ? await heard(sql, pk, "inProgress", NAMED.inProgress) : [],
  };
}

export async function readVerdict(sql: Sql, stored: StoredHandle, nowMs: number): Promise<string> {
  return stored.handle.verdict ?? renderVerdict(stored.handle, await evidenceOf(sql, stored), nowMs);
}

/** Outages are no part of the verdict, since a node that was cut off can tell of its own only after the timeout. */
export async function readReason(sql: Sql, stored: StoredHandle, nowMs: number): Promise<string> {
  const { handle } = stored;
  const outages =
    handle.state === "timed_out" ? await readOutages(sql, roundBeganMs(handle), handle.settledMs ?? nowMs) : [];
  const mayHaveFailedLate = handle.state === "succeeded" && handle.tally.late > 0 && handle.tally.failures > 0;
  const lateFailures = mayHaveFailedLate ? await heard(sql, stored.pk, "failedLate", NAMED.failed + 1) : [];
  return renderReason(handle, await readVerdict(sql, stored, nowMs), { outages, lateFailures });
}
