// Builds Heat's `data` attribute, the `{id: data}` of a handle's results. It can hold 64 MiB, so it is put together in
// pieces, as bytes. An object would also reorder ids that are numbers, and lose one named __proto__.
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { NO_ID } from "../../handles/counting/admit.js";
import { countResults } from "../../handles/counting/tally.js";
import type { Handle } from "../../handles/handle.js";
import type { Sql } from "../../store/database.js";
import { takePage } from "../../store/statements.js";
import { findSignalData, readResultDataPage, type ResultData } from "../../store/tables/results.js";

const ENTRIES_AT_ONCE = 1000;
const USUAL_ENTRY_BYTES = 50;

export function estimateDataBytes({ tally }: Handle): number {
  return tally.bytes + countResults(tally) * USUAL_ENTRY_BYTES;
}

/** Gives the results in the order of their arrival, and of their ids within one millisecond. */
async function listResults(sql: Sql, handlePk: number, count: number): Promise<ResultData[]> {
  const results: ResultData[] = [];
  while (results.length < count) {
    if (results.length > 0) await yieldToOthers();
    const page = await readResultDataPage(sql, handlePk, results.at(-1)?.id ?? NO_ID);
    if (page.length === 0) break;
    results.push(...page);
  }
  return results.sort((a, b) => a.at_ms - b.at_ms);
}

/** Gives the JSON in chunks, each with a buffer of its own. */
export async function buildDataMap(
  sql: Sql,
  handle_pk: number,
  handle: Handle,
  of: "results" | "successes" = "results",
): Promise<Uint8Array<ArrayBuffer>[]> {
  const all = await listResults(sql, handle_pk, countResults(handle.tally));
  const results = of === "results" ? all : all.filter(({ status }) => status === "SUCCESS");
  const encoder = new TextEncoder();
  const chunks = [];
  let done = 0;
  do {
    if (done > 0) await yieldToOthers();
    const page = takePage(results.slice(done, done + ENTRIES_AT_ONCE));
    const keys = page.filter(({ data }) => data === null).map(({ id }) => ({ handle_pk, id }));
    const large = new Map((await findSignalData(sql, keys)).map(({ id, data }) => [id, data]));
    const entries = page.map(({ id, data }) => `${JSON.stringify(id)}:${data ?? large.get(id) ?? "null"}`);
    const opening = done === 0 ? "{" : ",";
    done += page.length;
    chunks.push(encoder.encode(`${opening}${entries.join()}${done === results.length ? "}" : ""}`));
  } while (done < results.length);
  return chunks;
}
