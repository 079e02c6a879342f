// Counts a handle's results by the time at which they came.
import type { Sql } from "../database.js";

/** A stretch of time, without its end, whose results are counted in at most so many equal parts. */
export interface Span {
  readonly fromMs: number;
  readonly toMs: number;
  readonly points: number;
}

interface ArrivalCount {
  /** When the last of them came. */
  readonly last_ms: number;
  readonly results: number;
  readonly failures: number;
}

const RESULTS = "signals WHERE handle_pk = ? AND status <> 'PROGRESS'";
const NUMBER = "CAST(? AS BIGINT)";

/** Gives the counts, oldest first. `spans` cover all time, in order. Without them, each millisecond is counted apart. */
export async function countArrivals(sql: Sql, handlePk: number, spans?: readonly Span[]): Promise<ArrivalCount[]> {
  const count = (part: string, values: number[], where = "", bounds: number[] = []) =>
    sql.query<ArrivalCount>(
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
