// Reads handles, and their signals and events.
import { NO_ID } from "../../handles/counting/admit.js";
import type { SignalRecord } from "../../handles/handle.js";
import type { Status } from "../../signals/signal.js";
import type { Sql } from "../../store/database.js";
import { readEvents, type EventRange } from "../../store/tables/events.js";
import { resolveId } from "../../store/tables/expected.js";
import { searchHandles, type HandleFilter } from "../../store/tables/handle-search.js";
import type { StoredHandle } from "../../store/tables/handles.js";
import { findSignals, readSignalPage, type SignalRange } from "../../store/tables/signals.js";
import { readSnapshots } from "../../store/tables/snapshots.js";
import { findTokens, parseRevision, readOwnToken, toClaims, UNBOUND } from "../../store/tables/tokens.js";
import {
  findCurrent,
  requireCurrent,
  requireNoneOverdue,
  toHandleKey,
  type HandleRef,
} from "../loaders/current-handle.js";
import { readReason, readReport } from "../loaders/reports.js";
import { Blocked } from "../transaction/transaction.js";

export async function readHandle(sql: Sql, ref: HandleRef) {
  const { stored, nowMs } = await requireCurrent(sql, ref);
  return { report: await readReport(sql, stored, nowMs), token: await readOwnToken(sql, stored) };
}

/** Gives the handle's own token, which also holds its id. */
export async function readToken(sql: Sql, ref: HandleRef) {
  return readOwnToken(sql, (await requireCurrent(sql, ref)).stored);
}

/** Gives the token that is bound to an id, if there is one, or without an id the handle's own. */
export async function findToken(sql: Sql, { ref, id: givenId }: { ref: HandleRef; id: string | undefined }) {
  const { stored } = await requireCurrent(sql, ref);
  const id = givenId === undefined ? null : await resolveId(sql, stored, givenId);
  const [row] = await findTokens(sql, stored, [id ?? UNBOUND]);
  return {
    handleId: stored.handle.id,
    id,
    revision: row ? parseRevision(row) : null,
    token: row && toClaims(stored, row),
  };
}

export async function listHandles(sql: Sql, filter: HandleFilter) {
  const nowMs = await sql.now();
  await requireNoneOverdue(sql, filter.withSubprojects ? undefined : filter.project, nowMs);
  const found = await searchHandles(sql, filter);
  const halfChanged = found.find(({ stored }) => stored.tasks.length > 0);
  if (halfChanged !== undefined) throw new Blocked([halfChanged.stored.handle.id]);
  const listed = [];
  for (const { stored, position } of found)
    listed.push({ handle: stored.handle, reason: await readReason(sql, stored, nowMs), position });
  return listed;
}

/** Gives the latest that one machine has said. */
export async function findSignal(
  sql: Sql,
  { ref, id, status }: { ref: HandleRef; id: string; status?: Status },
): Promise<SignalRecord | undefined> {
  const { stored } = await requireCurrent(sql, ref);
  const spelled = await resolveId(sql, stored, id);
  const [found] = await findSignals(sql, [{ handle_pk: stored.pk, id: spelled }]);
  return status === undefined || found?.record.status === status ? found?.record : undefined;
}

/** Gives a page that is bounded in bytes, and so may hold fewer than the limit. Gives undefined if there is no such handle. */
export async function listSignals(sql: Sql, { ref, range }: { ref: HandleRef; range: SignalRange }) {
  const { stored } = await findCurrent(sql, toHandleKey(ref));
  if (stored === undefined) return undefined;
  const { id: handleId, generation } = stored.handle;
  // Progress without an id is no machine's signal.
  const page = await readSignalPage(sql, stored.pk, { ...range, afterId: range.afterId ?? NO_ID });
  return { handleId, generation, ...page };
}

async function readTimeline(sql: Sql, stored: StoredHandle, range: EventRange, machineId: string | undefined) {
  if (machineId === undefined) return readEvents(sql, stored.pk, range);
  const id = await resolveId(sql, stored, machineId);
  return readEvents(sql, stored.pk, range, { id, isExact: stored.handle.settings.expected === null });
}

/**
 * Gives events, and how far the handle has come. If it has been deleted since the caller saw it at `seenSeq`, the events
 * are those that a snapshot still holds.
 */
export async function listEvents(
  sql: Sql,
  { ref, range, seenSeq, machineId }: { ref: HandleRef; range: EventRange; seenSeq?: number; machineId?: string },
) {
  const { stored } = await findCurrent(sql, toHandleKey(ref));
  if (stored !== undefined) {
    const { id, generation } = stored.handle;
    return {
      events: await readTimeline(sql, stored, range, machineId),
      current: { id, generation, lastSeq: stored.lastSeq },
    };
  }
  const { id, project, name } = ref;
  const deleted = id === undefined ? undefined : (await readSnapshots(sql, { id, project, name }, seenSeq ?? 0)).at(-1);
  return {
    events: deleted === undefined ? [] : await readTimeline(sql, deleted, range, machineId),
    current: undefined,
  };
}
