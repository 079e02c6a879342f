// Reads what there is to say of whole projects.
import { states, type State } from "../../handles/handle.js";
import type { Sql } from "../../store/database.js";
import type { Reach } from "../../store/statements.js";
import { countChanges, readHandleCountsBetween, sumHandleCounts } from "../../store/tables/handle-counts.js";
import { listProjectNames } from "../../store/tables/projects.js";
import { requireNoneOverdue } from "../loaders/current-handle.js";

/** The lists that a caller watches. With `unnamed` they include the rejections that name no handle. */
export interface Watched extends Reach {
  readonly unnamed: boolean;
}

function toCounts(rows: readonly { state: State; handles: number }[] = []) {
  const counts = states.map((state) => [state, rows.find((row) => row.state === state)?.handles ?? 0]);
  return Object.fromEntries(counts) as Record<State, number>;
}

async function readCurrentTime(sql: Sql, { project, withSubprojects }: Reach): Promise<number> {
  const nowMs = await sql.now();
  await requireNoneOverdue(sql, withSubprojects ? undefined : project, nowMs);
  return nowMs;
}

export async function countHandles(sql: Sql, reach: Reach) {
  return { nowMs: await readCurrentTime(sql, reach), counts: toCounts(await sumHandleCounts(sql, reach)) };
}

async function readVersion(sql: Sql, watched: Watched): Promise<number> {
  const unnamed = watched.unnamed && watched.project !== undefined ? await countChanges(sql, { project: "" }) : 0;
  return unnamed + (await countChanges(sql, watched));
}

/** Gives a number for each, which rises whenever those lists change. */
export function readListVersions(sql: Sql, { watched }: { watched: readonly Watched[] }): Promise<number[]> {
  return Promise.all(watched.map((each) => readVersion(sql, each)));
}

export async function readListState(sql: Sql, watched: Watched) {
  return { ...(await countHandles(sql, watched)), version: await readVersion(sql, watched) };
}

/** `own` is listed even if nothing names it. */
export async function listProjects(
  sql: Sql,
  { reach, own, afterName = "", limit }: { reach: Reach; own: string | undefined; afterName?: string; limit: number },
) {
  await readCurrentTime(sql, reach);
  const found = new Set(await listProjectNames(sql, reach, afterName, limit));
  if (own !== undefined && own > afterName) found.add(own);
  const names = [...found].sort().slice(0, limit);
  const rows = await readHandleCountsBetween(sql, names[0] ?? "", names.at(-1) ?? "");
  const counts = new Map(names.map((name) => [name, toCounts()]));
  for (const { project, state, handles } of rows) Object.assign(counts.get(project) ?? {}, { [state]: handles });
  return [...counts].map(([name, handles]) => ({ name, handles }));
}
