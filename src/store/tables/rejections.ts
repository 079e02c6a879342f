// The rejections table: the log of refused signals. Equal refusals share one row, which moves to the top.
import { createHash } from "node:crypto";
import type { Rejection } from "../../handles/refuse.js";
import type { Sql } from "../database.js";
import { Conditions, nextPosition, type AgingRows } from "../statements.js";
import type { HandleIdentity } from "./deleted-handles.js";

const select = (where: string): AgingRows => ({ table: "rejections", key: "fingerprint", where, age: "position" });

/** A rejection's age is the time in microseconds at which it last came. */
export const rejectionRows = {
  all: select("TRUE"),
  forNoHandle: select("handle_id = '' AND good_token = 0"),
  withoutToken: select("good_token = 0"),
  withToken: select("good_token = 1"),
};

type RejectionRow = {
  fingerprint: string;
  position: number;
  handle_id: string;
  project: string;
  handle_name: string;
  good_token: number;
  code: string;
  at_ms: number;
  times: number;
  request_id: string;
  details: string;
};

interface Details {
  cause: string | null;
  detail: string;
  hint: string;
  source: string;
  user_agent: string | null;
  excerpt: string;
}

export type StoredRejection = Omit<RejectionRow, "details"> & { details: Details };

function toRejectionRow(handle: HandleIdentity | undefined, rejection: Rejection, nowMs: number): RejectionRow {
  const { refusal, source, userAgent, excerpt } = rejection;
  const { code, cause = null, detail, hint } = refusal;
  const details = JSON.stringify({ cause, detail, hint, source, user_agent: userAgent, excerpt } satisfies Details);
  const { id = "", project = "", name = "" } = handle ?? {};
  const good_token = Number(rejection.goodToken);
  return {
    fingerprint: createHash("sha256").update(`${id} ${good_token} ${code} ${details}`).digest("base64url").slice(0, 22),
    position: nextPosition(nowMs),
    handle_id: id,
    project,
    handle_name: name,
    good_token,
    code,
    at_ms: nowMs,
    times: 1,
    request_id: rejection.requestId,
    details,
  };
}

export async function saveRejections(
  sql: Sql,
  refused: readonly { handle: HandleIdentity | undefined; rejection: Rejection }[],
  nowMs: number,
): Promise<void> {
  const folded = new Map<string, RejectionRow>();
  for (const { handle, rejection } of refused) {
    const row = toRejectionRow(handle, rejection, nowMs);
    folded.set(row.fingerprint, { ...row, times: 1 + (folded.get(row.fingerprint)?.times ?? 0) });
  }
  // No handle's lock covers the rows that name none, so every node takes them in the same order.
  const rows = [...folded.values()].sort((a, b) => (a.fingerprint < b.fingerprint ? -1 : 1));
  await sql.insert(
    "rejections",
    rows,
    `(fingerprint) DO UPDATE SET times = rejections.times + excluded.times,
       position = excluded.position, at_ms = excluded.at_ms, request_id = excluded.request_id`,
  );
}

/** Deletes a handle's oldest rejections of one kind, past the `kept` newest. */
export async function trimRejections(sql: Sql, handleId: string, goodToken: boolean, kept: number): Promise<void> {
  const key = [handleId, Number(goodToken)];
  await sql.query(
    `DELETE FROM rejections WHERE handle_id = ? AND good_token = ? AND position <= (
       SELECT position FROM rejections WHERE handle_id = ? AND good_token = ? ORDER BY position DESC LIMIT 1 OFFSET ?)`,
    [...key, ...key, kept],
  );
}

export interface RejectionFilter {
  readonly project: string;
  /** Includes those that name no handle. */
  readonly unnamed: boolean;
  readonly handle?: string;
  readonly code?: string;
  readonly since?: { atMs: number } | { agoMs: number };
  readonly before?: readonly [position: number, fingerprint: string];
  readonly limit: number;
}

export async function listRejections(sql: Sql, filter: RejectionFilter): Promise<StoredRejection[]> {
  const where = new Conditions();
  const { project, handle, code, since, before } = filter;
  if (handle !== undefined) where.add("project = ? AND handle_name = ?", project, handle);
  else where.add(filter.unnamed ? "project IN (?, '')" : "project = ?", project);
  if (code !== undefined) where.add("code = ?", code);
  if (since !== undefined) where.add("at_ms >= ?", "atMs" in since ? since.atMs : (await sql.now()) - since.agoMs);
  if (before !== undefined) where.add("(position, fingerprint) < (?, ?)", ...before);
  const rows = await sql.query<RejectionRow>(
    `SELECT * FROM rejections WHERE ${where.text} ORDER BY position DESC, fingerprint DESC LIMIT ?`,
    [...where.values, filter.limit],
  );
  return rows.map((row) => ({ ...row, details: JSON.parse(row.details) as Details }));
}
