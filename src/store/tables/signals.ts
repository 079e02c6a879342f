// The signals table: the latest that each id has said to a handle. A row can hold a mebibyte, so whatever reads or
// changes many rows first asks for their sizes, and takes a page that is bounded in bytes too.
import type { SignalRecord } from "../../handles/handle.js";
import type { NamedSignal } from "../../handles/reports/reason.js";
import type { Note, Status } from "../../signals/signal.js";
import type { Sql } from "../database.js";
import { Conditions, takePage } from "../statements.js";

/** In the order of their ids, rows lie all over the file, so each that is changed costs a page of its own. */
const PAGE_ROWS = 200;

export type SignalKey = { readonly handle_pk: number; readonly id: string };

export type SignalRow = SignalKey & {
  status: Status;
  at_ms: number;
  late: number;
  automatic: number;
  stray: number;
  source: string;
  reason: string;
  notes: string;
  data: string | null;
  log: string | null;
  request_digest: string | null;
  sender: string | null;
  history: string | null;
};

const BRIEF_COLUMNS = "id, status, at_ms, late, automatic, stray, source, reason, notes";
const COLUMNS = `${BRIEF_COLUMNS}, data, log, request_digest, sender, history`;

const REPLACE = `(handle_pk, id) DO UPDATE SET ${COLUMNS.split(", ")
  .slice(1)
  .map((column) => `${column} = excluded.${column}`)
  .join(", ")}`;

/** Both databases know a text's size without reading it. */
const BRIEF_BYTES = "octet_length(reason) + octet_length(notes)";
const BYTES = [BRIEF_BYTES, ...["data", "log", "history"].map((name) => `coalesce(octet_length(${name}), 0)`)].join(
  " + ",
);

/** This is spelled as in the partial indexes, which serve only queries that repeat it. */
const NO_SUCCESS = "status <> 'SUCCESS'";

function parseSignalRow(row: SignalRow): SignalRecord {
  return {
    id: row.id,
    status: row.status,
    reason: JSON.parse(row.reason) as string,
    notes: JSON.parse(row.notes) as Note[],
    source: row.source,
    atMs: row.at_ms,
    late: row.late === 1,
    automatic: row.automatic === 1,
    stray: row.stray === 1,
    dataJson: row.data,
    log: row.log === null ? null : (JSON.parse(row.log) as string),
    requestDigest: row.request_digest ?? undefined,
    sender: row.sender ?? undefined,
    history: row.history ? (JSON.parse(row.history) as SignalRecord[]) : undefined,
  };
}

function toSignalRow(handlePk: number, record: SignalRecord): SignalRow {
  return {
    handle_pk: handlePk,
    id: record.id,
    status: record.status,
    at_ms: record.atMs,
    late: Number(record.late),
    automatic: Number(record.automatic),
    stray: Number(record.stray),
    source: record.source,
    reason: JSON.stringify(record.reason),
    notes: JSON.stringify(record.notes),
    data: record.dataJson,
    log: record.log === null ? null : JSON.stringify(record.log),
    request_digest: record.requestDigest ?? null,
    sender: record.sender ?? null,
    history: record.history === undefined ? null : JSON.stringify(record.history),
  };
}

type OwnedRecord = { readonly handlePk: number; readonly record: SignalRecord };

export async function findSignals(sql: Sql, keys: readonly SignalKey[]): Promise<OwnedRecord[]> {
  const rows = await sql.find<SignalRow>("signals", keys);
  return rows.map((row) => ({ handlePk: row.handle_pk, record: parseSignalRow(row) }));
}

export function saveSignals(sql: Sql, records: readonly OwnedRecord[]): Promise<void> {
  const rows = records.map(({ handlePk, record }) => toSignalRow(handlePk, record));
  return sql.insert("signals", rows, REPLACE);
}

export function deleteSignals(sql: Sql, keys: readonly SignalKey[]): Promise<void> {
  return sql.remove("signals", keys);
}

export function findSignalSizes(sql: Sql, keys: readonly SignalKey[]) {
  const columns = `handle_pk, id, status, at_ms, ${BYTES} AS bytes`;
  return sql.find<SignalKey & { status: Status; at_ms: number; bytes: number }>("signals", keys, { columns });
}

/** Says whether a failure that was taken from an equal request from this address is stored. */
export async function hasRequest(sql: Sql, handlePk: number, requestDigest: string, source: string): Promise<boolean> {
  const text = "SELECT 1 FROM signals WHERE handle_pk = ? AND request_digest = ? AND source = ? LIMIT 1";
  return (await sql.query(text, [handlePk, requestDigest, source])).length > 0;
}

const NAMED_IN_REASON = {
  failed: { where: "status = 'FAILURE'", order: "ASC" },
  failedLate: { where: "status = 'FAILURE' AND late = 1", order: "ASC" },
  inProgress: { where: "status = 'PROGRESS'", order: "DESC" },
};

/** Gives the first failures or the latest progress, which a handle's reason names. */
export async function readNamedSignals(
  sql: Sql,
  handlePk: number,
  kind: keyof typeof NAMED_IN_REASON,
  limit: number,
): Promise<NamedSignal[]> {
  const { where, order } = NAMED_IN_REASON[kind];
  const rows = await sql.query<Pick<SignalRow, "id" | "reason" | "at_ms">>(
    `SELECT id, reason, at_ms FROM signals WHERE handle_pk = ? AND ${NO_SUCCESS} AND ${where}
     ORDER BY at_ms ${order}, id ${order} LIMIT ?`,
    [handlePk, limit],
  );
  return rows.map(({ id, reason, at_ms }) => ({ id, reason: JSON.parse(reason) as string, atMs: at_ms }));
}

export interface SignalRange {
  /** Without it, the range begins at the first id. */
  readonly afterId?: string;
  readonly status?: Status;
  readonly limit?: number;
  /** Leaves out data and log. */
  readonly brief?: boolean;
}

function buildConditions(handlePk: number, { afterId, status }: SignalRange): Conditions {
  const where = new Conditions().add("handle_pk = ?", handlePk);
  if (afterId !== undefined) where.add("id > ?", afterId);
  if (status !== undefined) where.add(status === "SUCCESS" ? "status = ?" : `status = ? AND ${NO_SUCCESS}`, status);
  return where;
}

/** Finds the next page in the order of the ids. `nextAfterId` is undefined when it is the last. */
async function findPage(sql: Sql, handlePk: number, range: SignalRange) {
  const limit = Math.min(range.limit ?? PAGE_ROWS, PAGE_ROWS);
  const where = buildConditions(handlePk, range);
  const sizes = await sql.query<{ id: string; bytes: number }>(
    `SELECT id, ${range.brief ? BRIEF_BYTES : BYTES} AS bytes FROM signals WHERE ${where.text} ORDER BY id LIMIT ?`,
    [...where.values, limit + 1],
  );
  const page = takePage(sizes.slice(0, limit));
  const lastId = page.at(-1)?.id;
  where.add("id <= ?", lastId ?? null);
  return { where, count: page.length, nextAfterId: sizes.length > page.length ? lastId : undefined };
}

export async function readSignalPage(sql: Sql, handlePk: number, range: SignalRange) {
  const { where, nextAfterId } = await findPage(sql, handlePk, range);
  const columns = range.brief ? `${BRIEF_COLUMNS}, NULL AS data, NULL AS log` : COLUMNS;
  const rows = await sql.query<SignalRow>(
    `SELECT ${columns} FROM signals WHERE ${where.text} ORDER BY id`,
    where.values,
  );
  return { records: rows.map(parseSignalRow), nextAfterId };
}

/** Copies one page to another handle's row. Gives where the next begins, if there is one. */
export async function copySomeSignals(sql: Sql, fromPk: number, toPk: number, afterId: string | undefined) {
  const { where, nextAfterId } = await findPage(sql, fromPk, { afterId });
  await sql.query(
    `INSERT INTO signals (handle_pk, ${COLUMNS}) SELECT CAST(? AS BIGINT), ${COLUMNS} FROM signals WHERE ${where.text}`,
    [toPk, ...where.values],
  );
  return nextAfterId;
}

/** Makes the late results of one page count as in time. Gives where the next begins, if there is one. */
export async function clearSomeLateFlags(sql: Sql, handlePk: number, afterId: string | undefined) {
  const { where, nextAfterId } = await findPage(sql, handlePk, { afterId });
  await sql.query(`UPDATE signals SET late = 0 WHERE ${where.text} AND late = 1`, where.values);
  return nextAfterId;
}

/** Deletes one page. `afterId` spares PostgreSQL a walk over the rows that were deleted before. */
export async function deleteSomeSignals(sql: Sql, handlePk: number, afterId?: string) {
  const { where, count, nextAfterId } = await findPage(sql, handlePk, { afterId });
  if (count > 0) await sql.query(`DELETE FROM signals WHERE ${where.text}`, where.values);
  return { count, nextAfterId };
}
