// The rejections table: the log of refused signals. Equal refusals of one machine in one round share a row, which moves
// to the top.
import { createHash } from "node:crypto";
import type { Rejection } from "../../handles/counting/refuse.js";
import type { ExcerptMarks } from "../../signals/excerpt.js";
import { foldId } from "../../signals/id.js";
import { isOperator } from "../../signals/signal.js";
import type { Sql } from "../database.js";
import { Conditions, nextPosition, type AgingRows } from "../statements.js";
import type { HandleIdentity } from "./deleted-handles.js";
import type { StoredHandle } from "./handles.js";
import { selectOfMachine } from "./machine-rejections.js";

const select = (where: string): AgingRows => ({ table: "rejections", key: "fingerprint", where, age: "position" });

/** A rejection's age is the time in microseconds at which it last came. */
export const rejectionRows = {
  all: select("TRUE"),
  forNoHandle: select("handle_id = '' AND good_token = 0"),
  withoutToken: select("good_token = 0"),
  withToken: select("good_token = 1"),
};

export type RejectionRow = {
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
  generation: number;
  cause: string;
  sender_id: string | null;
  machine: string | null;
};

export interface RejectionDetails {
  cause: string | null;
  detail: string;
  hint: string;
  source: string;
  user_agent: string | null;
  excerpt: string;
  excerpt_marks?: ExcerptMarks;
  /** Its mark, if it failed a wait when it last came. It is not shown, and keeps no equal ones from folding. */
  fatal_since?: number;
}

export type StoredRejection = Omit<RejectionRow, "details"> & { details: RejectionDetails };

export interface NewRejection {
  readonly handle: HandleIdentity | undefined;
  /** 0 if the handle does not exist. */
  readonly generation: number;
  readonly rejection: Rejection;
  readonly fatalSince?: number;
}

function toRejectionRow({ handle, generation, rejection, fatalSince }: NewRejection, nowMs: number): RejectionRow {
  const { refusal, source, userAgent: user_agent, excerpt, marks: excerpt_marks } = rejection;
  const { code, cause = null, detail, hint } = refusal;
  const shown = { cause, detail, hint, source, user_agent, excerpt, excerpt_marks };
  const { id = "", project = "", name = "" } = handle ?? {};
  const good_token = Number(rejection.goodToken);
  const sender_id = rejection.goodToken ? rejection.id : null;
  const identity = `${id} ${generation} ${good_token} ${code} ${JSON.stringify(shown)} ${sender_id ?? ""}`;
  return {
    fingerprint: createHash("sha256").update(identity).digest("base64url").slice(0, 22),
    position: nextPosition(nowMs),
    handle_id: id,
    project,
    handle_name: name,
    good_token,
    code,
    at_ms: nowMs,
    times: 1,
    request_id: rejection.requestId,
    details: JSON.stringify({ ...shown, fatal_since: fatalSince } satisfies RejectionDetails),
    generation,
    cause: cause ?? "",
    sender_id,
    // An operator's mistake says nothing about the machine that has the id, and nor does a word from the one before it.
    machine: sender_id === null || isOperator(source) || code === "machine_replaced" ? null : foldId(sender_id),
  };
}

export async function saveRejections(sql: Sql, refused: readonly NewRejection[], nowMs: number): Promise<void> {
  const folded = new Map<string, RejectionRow>();
  for (const each of refused) {
    const row = toRejectionRow(each, nowMs);
    folded.set(row.fingerprint, { ...row, times: 1 + (folded.get(row.fingerprint)?.times ?? 0) });
  }
  // No handle's lock covers the rows that name none, so every node takes them in the same order.
  const rows = [...folded.values()].sort((a, b) => (a.fingerprint < b.fingerprint ? -1 : 1));
  await sql.insert(
    "rejections",
    rows,
    `(fingerprint) DO UPDATE SET times = rejections.times + excluded.times, details = excluded.details,
       position = excluded.position, at_ms = excluded.at_ms, request_id = excluded.request_id`,
  );
}

/**
 * Deletes a handle's rejections of one kind, past `kept`. Those of earlier rounds go first, and then the oldest of the
 * machines that have the most. Ids that are not expected count as one machine, since a sender can make up any number.
 */
export async function trimRejections(sql: Sql, handleId: string, goodToken: boolean, kept: number): Promise<void> {
  await sql.query(
    `DELETE FROM rejections WHERE fingerprint IN (
       SELECT fingerprint FROM (
         SELECT fingerprint, generation, position, row_number() OVER (
           PARTITION BY generation, CASE WHEN cause <> 'not_in_expect' THEN machine END ORDER BY position DESC
         ) AS turn FROM rejections WHERE handle_id = ? AND good_token = ?
       ) AS ranked ORDER BY generation DESC, turn, position DESC LIMIT ? OFFSET ?)`,
    [handleId, Number(goodToken), Number.MAX_SAFE_INTEGER, kept],
  );
}

export interface RejectionFilter {
  readonly project: string;
  /** Includes those that name no handle. */
  readonly unnamed: boolean;
  readonly handle?: string;
  readonly handlePrefix?: string;
  readonly code?: string;
  /** The beginning of a code or of a cause. */
  readonly codePrefix?: string;
  readonly since?: { atMs: number } | { agoMs: number };
  readonly before?: readonly [position: number, fingerprint: string];
  readonly limit: number;
}

/** Narrows a list to a handle's present round, and with an `id` to the machine that now has it. */
interface Round {
  readonly stored: StoredHandle;
  readonly id: string | undefined;
}

function selectSenders({ project, unnamed, handle }: RejectionFilter, round: Round | undefined): Conditions {
  if (round?.id !== undefined) return selectOfMachine(round.stored, round.id);
  const where = new Conditions();
  if (round !== undefined)
    return where.add("handle_id = ? AND generation = ?", round.stored.handle.id, round.stored.handle.generation);
  if (handle !== undefined) return where.add("project = ? AND handle_name = ?", project, handle);
  return where.add(unnamed ? "project IN (?, '')" : "project = ?", project);
}

/** Every character of a name, a code or a cause sorts before the tilde. */
const toRange = (prefix: string) => [prefix.toLowerCase(), `${prefix.toLowerCase()}~`];

export async function searchRejections(sql: Sql, filter: RejectionFilter, round?: Round): Promise<StoredRejection[]> {
  const { handlePrefix, code, codePrefix, since, before } = filter;
  const where = selectSenders(filter, round);
  if (handlePrefix !== undefined) where.add("lower(handle_name) BETWEEN ? AND ?", ...toRange(handlePrefix));
  if (code !== undefined) where.add("code = ?", code);
  if (codePrefix !== undefined)
    where.add("(code BETWEEN ? AND ? OR cause BETWEEN ? AND ?)", ...toRange(codePrefix), ...toRange(codePrefix));
  if (since !== undefined) where.add("at_ms >= ?", "atMs" in since ? since.atMs : (await sql.now()) - since.agoMs);
  if (before !== undefined) where.add("(position, fingerprint) < (?, ?)", ...before);
  const rows = await sql.query<RejectionRow>(
    `SELECT * FROM rejections WHERE ${where.text} ORDER BY position DESC, fingerprint DESC LIMIT ?`,
    [...where.values, filter.limit],
  );
  return rows.map((row) => ({ ...row, details: JSON.parse(row.details) as RejectionDetails }));
}
