// Reads the successes and failures in the signals table: when they came, their data, and as much as a list shows.
import type { MachineResult } from "../../machines/view.js";
import type { Status } from "../../signals/signal.js";
import type { Sql } from "../database.js";
import type { SignalKey, SignalRow } from "./signals.js";

/** A stretch of time, without its end, whose results are counted in at most so many equal parts. */
interface Span {
  readonly fromMs: number;
  readonly toMs: number;
  readonly points: number;
}

interface ResultCount {
  /** When the last of them came. */
  readonly last_ms: number;
  readonly results: number;
  readonly failures: number;
}

const RESULTS = "signals WHERE handle_pk = ? AND status <> 'PROGRESS'";
const NUMBER = "CAST(? AS BIGINT)";

/** Gives the counts, oldest first. `spans` cover all time, in order. Without them, each millisecond is counted apart. */
export async function countResultsByTime(sql: Sql, handlePk: number, spans?: readonly Span[]): Promise<ResultCount[]> {
  const count = (part: string, values: number[], where = "", bounds: number[] = []) =>
    sql.query<ResultCount>(
      `SELECT ${part} AS part, max(at_ms) AS last_ms, count(*) AS results,
              count(*) FILTER (WHERE status = 'FAILURE') AS failures
       FROM ${RESULTS} ${where} GROUP BY part ORDER BY part`,
      [...values, handlePk, ...bounds],
    );
  if (spans === undefined) return count("at_ms", []);

  const within = "at_ms >= ? AND at_ms < ?";
  const ends = spans.map(
    (_, at) => `min(at_ms) FILTER (WHERE ${within}) AS first_${at}, max(at_ms) FILTER (WHERE ${within}) AS last_${at}`,
  );
  const [found] = await sql.query<Record<string, number | null>>(`SELECT ${ends.join()} FROM ${RESULTS}`, [
    ...spans.flatMap(({ fromMs, toMs }) => [fromMs, toMs, fromMs, toMs]),
    handlePk,
  ]);
  const counts = [];
  for (const [at, { fromMs, toMs, points }] of spans.entries()) {
    const [firstMs = null, lastMs = null] = [found?.[`first_${at}`], found?.[`last_${at}`]];
    if (firstMs === null || lastMs === null) continue;
    const widthMs = Math.ceil((lastMs - firstMs + 1) / points);
    counts.push(
      ...(await count(`(at_ms - ${NUMBER}) / ${NUMBER}`, [firstMs, widthMs], `AND ${within}`, [fromMs, toMs])),
    );
  }
  return counts;
}

export async function countSuccessesUntil(sql: Sql, handlePk: number, untilMs: number): Promise<number> {
  const text = "SELECT count(*) AS successes FROM signals WHERE handle_pk = ? AND status = 'SUCCESS' AND at_ms <= ?";
  const [row] = await sql.query<{ successes: number }>(text, [handlePk, untilMs]);
  return row?.successes ?? 0;
}

/** Data of up to this size comes with the list of results, which saves most handles a second pass. */
const INLINE_DATA_BYTES = 200;

const RESULTS_AT_ONCE = 2000;

export interface ResultData {
  readonly id: string;
  readonly status: Status;
  readonly at_ms: number;
  readonly bytes: number;
  /** The data as JSON, or null when it is so large that it has to be asked for. */
  readonly data: string | null;
}

/** Gives the next successes and failures in the order of their ids, and none after the last. */
export function readResultDataPage(sql: Sql, handlePk: number, afterId: string): Promise<ResultData[]> {
  return sql.query(
    `SELECT id, status, at_ms, coalesce(octet_length(data), 0) AS bytes,
            CASE WHEN data IS NULL THEN 'null' WHEN octet_length(data) <= ${INLINE_DATA_BYTES} THEN data END AS data
     FROM signals WHERE handle_pk = ? AND id > ? AND status <> 'PROGRESS' ORDER BY id LIMIT ${RESULTS_AT_ONCE}`,
    [handlePk, afterId],
  );
}

export function findSignalData(sql: Sql, keys: readonly SignalKey[]): Promise<{ id: string; data: string }[]> {
  return sql.find("signals", keys, { columns: "id, data" });
}

export async function findResults(sql: Sql, keys: readonly SignalKey[]): Promise<MachineResult[]> {
  const rows = await sql.find<SignalRow>("signals", keys, { columns: "id, status, reason, at_ms, late, source" });
  return rows.flatMap(({ id, status, reason, at_ms, late, source }) =>
    status === "PROGRESS"
      ? []
      : { id, status, reason: JSON.parse(reason) as string, atMs: at_ms, isLate: late === 1, source },
  );
}

/** Gives the next results in the order of their ids. A success comes without its reason. */
export async function readResultStatusPage(sql: Sql, handlePk: number, afterId: string, limit: number) {
  const rows = await sql.query<{ id: string; failure: string | null }>(
    `SELECT id, CASE WHEN status = 'FAILURE' THEN reason END AS failure FROM signals
     WHERE handle_pk = ? AND id > ? AND status <> 'PROGRESS' ORDER BY id LIMIT ?`,
    [handlePk, afterId, limit],
  );
  return rows.map(({ id, failure }): Pick<MachineResult, "id" | "status" | "reason"> =>
    failure === null
      ? { id, status: "SUCCESS", reason: "" }
      : { id, status: "FAILURE", reason: JSON.parse(failure) as string },
  );
}

export async function findSignalLogs(sql: Sql, keys: readonly SignalKey[]): Promise<{ id: string; log: string }[]> {
  const rows = await sql.find<Pick<SignalRow, "id" | "log">>("signals", keys, { columns: "id, log" });
  return rows.flatMap(({ id, log }) => (log === null ? [] : { id, log: JSON.parse(log) as string }));
}
