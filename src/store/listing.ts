// Reading many handles.
import { states, type State } from "../handles/handle.js";
import { readCensus } from "./census.js";
import { Conditions } from "./conditions.js";
import type { Database, Sql } from "./database.js";
import { expireAllDue } from "./deadlines.js";
import { readReason } from "./evidence.js";
import { storedPair } from "./labels.js";
import type { Explained } from "./reports.js";
import { handleFromRow, type HandleRow } from "./rows.js";

/** Up to this many handles under a prefix are fetched by name and then sorted. */
const SORTED_LIMIT = 2000;

export interface HandleFilter {
  readonly project: string;
  readonly states: readonly State[];
  /** Each is `key=value`, and all must hold. */
  readonly labels: readonly string[];
  readonly prefix?: string;
  /** `deadline` lists pending handles alone. */
  readonly sort: "newest" | "deadline";
  readonly after?: Position;
  readonly limit: number;
}

export type Position = readonly [dueMs: number, pk: number];

/** Every character that a name can hold sorts before the tilde. */
const rangeOf = (prefix: string) => [prefix, `${prefix}~`];

async function isWide(sql: Sql, { project, prefix }: HandleFilter): Promise<boolean> {
  if (prefix === undefined) return false;
  const text = "SELECT 1 FROM handles WHERE project = ? AND name >= ? AND name < ? LIMIT 1 OFFSET ?";
  return (await sql.query(text, [project, ...rangeOf(prefix), SORTED_LIMIT])).length > 0;
}

function conditionsOf({ project, labels, prefix }: HandleFilter, widePrefix: boolean): Conditions {
  const where = new Conditions().add("project = ?", project);
  // An expression keeps the index of names out of the plan, so the index of the sort order is read instead.
  const name = widePrefix ? "name || ''" : "name";
  if (prefix !== undefined) where.add(`${name} >= ? AND ${name} < ?`, ...rangeOf(prefix));
  for (const pair of labels) where.add("pk IN (SELECT handle_pk FROM labels WHERE pair = ?)", storedPair(pair));
  return where;
}

async function rowsOf(sql: Sql, filter: HandleFilter): Promise<HandleRow[]> {
  const { after, limit } = filter;
  const widePrefix = await isWide(sql, filter);
  const select = (where: Conditions, order: string) =>
    sql.query<HandleRow>(`SELECT * FROM handles WHERE ${where.text} ORDER BY ${order} LIMIT ?`, [
      ...where.values,
      limit,
    ]);

  if (filter.sort === "deadline") {
    const where = conditionsOf(filter, widePrefix).add("due_ms IS NOT NULL");
    return select(after === undefined ? where : where.add("(due_ms, pk) > (?, ?)", ...after), "due_ms, pk");
  }
  // A query for each state reads its index in order, where one query for several would sort all that match.
  const rows = [];
  for (const state of filter.states.length === 0 ? [undefined] : new Set(filter.states)) {
    const where = conditionsOf(filter, widePrefix);
    if (state !== undefined) where.add("state = ?", state);
    if (after !== undefined) where.add("pk < ?", after[1]);
    rows.push(...(await select(where, "pk DESC")));
  }
  return rows.sort((a, b) => b.pk - a.pk).slice(0, limit);
}

export async function listHandles(
  database: Database,
  filter: HandleFilter,
): Promise<(Explained & { position: Position })[]> {
  await expireAllDue(database);
  return database.read(async (sql) => {
    const nowMs = await sql.now();
    const listed = [];
    for (const row of await rowsOf(sql, filter)) {
      const stored = handleFromRow(row);
      listed.push({
        handle: stored.handle,
        reason: await readReason(sql, stored, nowMs),
        position: [row.due_ms ?? 0, row.pk] as const,
      });
    }
    return listed;
  });
}

export async function countHandles(
  database: Database,
  project: string,
): Promise<{ nowMs: number; counts: Record<State, number> }> {
  await expireAllDue(database);
  return database.read(async (sql) => {
    const rows = await readCensus(sql, project);
    const counts = states.map((state) => [state, rows.find((row) => row.state === state)?.handles ?? 0]);
    return { nowMs: await sql.now(), counts: Object.fromEntries(counts) as Record<State, number> };
  });
}
