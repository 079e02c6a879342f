// A query never judges a handle. One that finds it overdue is blocked until a command has timed it out under its lock:
// otherwise the query could tell of a timeout while a batch that began in time is still committing a success.
import { isOverdue } from "../../handles/clock.js";
import { isSilenceDue } from "../../handles/machines.js";
import { noSuchHandle } from "../../problems/problem.js";
import type { ProjectName, Sql } from "../../store/database.js";
import { findHandles, listNearestDue, type HandleKey, type StoredHandle } from "../../store/tables/handles.js";
import { Blocked } from "../transaction/transaction.js";

/** So many handles time out in one transaction. It is few enough that signals get their turn in between. */
export const TIMED_OUT_AT_ONCE = 50;

/** Gives the handle as it is now, or undefined when there is none. */
export async function findCurrent(sql: Sql, key: HandleKey): Promise<{ stored?: StoredHandle; nowMs: number }> {
  const [[stored], nowMs] = await Promise.all([findHandles(sql, [key]), sql.now()]);
  if (
    stored !== undefined &&
    (stored.tasks.length > 0 || isOverdue(stored.handle, nowMs) || isSilenceDue(stored.handle, nowMs))
  )
    throw new Blocked([stored.handle.id]);
  return { stored, nowMs };
}

/** A handle by its name. With an `id`, another handle that has since taken the name will not do. */
export type HandleRef = ProjectName & { readonly id?: string };

export const toHandleKey = ({ project, name, id }: HandleRef): HandleKey =>
  id === undefined ? { project, name } : { id };

export async function requireCurrent(sql: Sql, ref: HandleRef): Promise<{ stored: StoredHandle; nowMs: number }> {
  const { stored, nowMs } = await findCurrent(sql, toHandleKey(ref));
  if (stored === undefined) throw noSuchHandle(ref);
  return { stored, nowMs };
}

/** Comes before a query that spans the handles of a project or of all, so that none is shown as pending past its deadline. */
export async function requireNoneOverdue(sql: Sql, project: string | undefined, nowMs: number): Promise<void> {
  const nearest = await listNearestDue(sql, TIMED_OUT_AT_ONCE, nowMs, project);
  const overdueIds = nearest.filter(({ due_ms }) => due_ms <= nowMs).map(({ id }) => id);
  if (overdueIds.length > 0) throw new Blocked(overdueIds);
}
