// Finds a page of handles by state, name and label. The labels table exists for this alone.
import { states, type State } from "../../handles/handle.js";
import type { Sql } from "../database.js";
import { Conditions } from "../statements.js";
import { hiddenProjects, parseHandleRow, type HandleRow, type StoredHandle } from "./handles.js";

/** Up to this many handles under a prefix are fetched by name and then sorted. */
const SORTED_LIMIT = 2000;

const settledStates = states.filter((state) => state !== "pending");

/** The time is that of the sort order: the deadline, or the settling. */
export type HandlePosition = readonly [atMs: number, pk: number];

export interface HandleFilter {
  /** Without one, every project. */
  readonly project?: string;
  readonly withSubprojects?: boolean;
  readonly states: readonly State[];
  /** Each is `key=value`, and all must hold. */
  readonly labels: readonly string[];
  readonly prefix?: string;
  /** `deadline` lists pending handles alone, and `settled` the others. */
  readonly sort: "newest" | "deadline" | "settled";
  readonly after?: HandlePosition;
  readonly limit: number;
}

export async function replaceLabels(sql: Sql, handle_pk: number, labels: Readonly<Record<string, string>>) {
  await sql.query("DELETE FROM labels WHERE handle_pk = ?", [handle_pk]);
  await sql.insert(
    "labels",
    Object.entries(labels).map(([key, value]) => ({ handle_pk, pair: JSON.stringify(`${key}=${value}`) })),
  );
}

/** Every character that a name can hold sorts before the tilde. */
const toNameRange = (prefix: string) => [prefix, `${prefix}~`];

async function hasWidePrefix(sql: Sql, { project, withSubprojects, prefix }: HandleFilter): Promise<boolean> {
  if (prefix === undefined || project === undefined || withSubprojects) return false;
  const text = "SELECT 1 FROM handles WHERE project = ? AND name >= ? AND name < ? LIMIT 1 OFFSET ?";
  return (await sql.query(text, [project, ...toNameRange(prefix), SORTED_LIMIT])).length > 0;
}

function selectProjects({ project, withSubprojects }: HandleFilter): Conditions {
  const where = new Conditions();
  if (project === undefined) return where.add("project NOT IN (?, ?)", ...Object.values(hiddenProjects));
  if (!withSubprojects) return where.add("project = ?", project);
  // The expressions keep the indexes of projects out of the plan, so that rows are read in the order of the page.
  const text = "(project || '' = ? OR (project || '' >= ? AND project || '' < ?))";
  return where.add(text, project, ...toNameRange(`${project}.`));
}

function buildConditions(filter: HandleFilter, isWidePrefix: boolean): Conditions {
  const { labels, prefix } = filter;
  const where = selectProjects(filter);
  // An expression keeps the index of names out of the plan, so the index of the sort order is read instead.
  const name = isWidePrefix ? "name || ''" : "name";
  if (prefix !== undefined) where.add(`${name} >= ? AND ${name} < ?`, ...toNameRange(prefix));
  // SQLite would try every combination of two lists, so only the first label is one.
  for (const [index, pair] of labels.entries()) {
    const test =
      index === 0
        ? "pk IN (SELECT handle_pk FROM labels WHERE pair = ?)"
        : "EXISTS (SELECT 1 FROM labels WHERE handle_pk = pk AND pair = ?)";
    where.add(test, JSON.stringify(pair));
  }
  return where;
}

async function searchRows(sql: Sql, filter: HandleFilter): Promise<HandleRow[]> {
  const { after, limit } = filter;
  const isWidePrefix = await hasWidePrefix(sql, filter);
  const select = ({ text, values }: Conditions, order: string) =>
    sql.query<HandleRow>(`SELECT * FROM handles WHERE ${text} ORDER BY ${order} LIMIT ?`, [...values, limit]);

  if (filter.sort === "deadline") {
    const where = buildConditions(filter, isWidePrefix).add("due_ms IS NOT NULL");
    return select(after === undefined ? where : where.add("(due_ms, pk) > (?, ?)", ...after), "due_ms, pk");
  }
  // A query for each state reads its index in order, where one query for several would sort all that match.
  const rows = [];
  if (filter.sort === "settled") {
    for (const state of filter.states.length === 0 ? settledStates : new Set(filter.states)) {
      const where = buildConditions(filter, isWidePrefix).add("state = ? AND settled_ms IS NOT NULL", state);
      if (after !== undefined) where.add("(settled_ms, pk) < (?, ?)", ...after);
      rows.push(...(await select(where, "settled_ms DESC, pk DESC")));
    }
    return rows.sort((a, b) => (b.settled_ms ?? 0) - (a.settled_ms ?? 0) || b.pk - a.pk).slice(0, limit);
  }
  for (const state of filter.states.length === 0 ? [undefined] : new Set(filter.states)) {
    const where = buildConditions(filter, isWidePrefix);
    if (state !== undefined) where.add("state = ?", state);
    if (after !== undefined) where.add("pk < ?", after[1]);
    rows.push(...(await select(where, "pk DESC")));
  }
  return rows.sort((a, b) => b.pk - a.pk).slice(0, limit);
}

export async function searchHandles(
  sql: Sql,
  filter: HandleFilter,
): Promise<{ stored: StoredHandle; position: HandlePosition }[]> {
  const rows = await searchRows(sql, filter);
  return rows.map((row) => ({ stored: parseHandleRow(row), position: [row.due_ms ?? row.settled_ms ?? 0, row.pk] }));
}
