// Reads the rejection log.
import type { Sql } from "../../store/database.js";
import { findHandles } from "../../store/tables/handles.js";
import { searchRejections, type RejectionFilter, type StoredRejection } from "../../store/tables/rejections.js";
import { findCurrent } from "../loaders/current-handle.js";

/** With `handle`, either of these leaves out earlier rounds, and deleted handles of that name. */
export interface RoundFilter {
  readonly isThisRound?: boolean;
  readonly id?: string;
}

/** `labels` is null unless its handle still exists. */
export type ListedRejection = StoredRejection & { readonly labels: Readonly<Record<string, string>> | null };

export async function listRejections(sql: Sql, filter: RejectionFilter & RoundFilter): Promise<ListedRejection[]> {
  const { project, handle: name, id, isThisRound = false } = filter;
  if (name !== undefined && (isThisRound || id !== undefined)) {
    const { stored } = await findCurrent(sql, { project, name });
    if (stored === undefined) return [];
    const { labels } = stored.handle.settings;
    return (await searchRejections(sql, filter, { stored, id })).map((row) => ({ ...row, labels }));
  }
  const rows = await searchRejections(sql, filter);
  const keys = [...new Set(rows.map(({ handle_id }) => handle_id))].map((each) => ({ id: each }));
  const labels = new Map((await findHandles(sql, keys)).map(({ handle }) => [handle.id, handle.settings.labels]));
  return rows.map((row) => ({ ...row, labels: labels.get(row.handle_id) ?? null }));
}
