// Reads a page of a handle's feed. Its events have one series of numbers, and its machines' changes and output another.
// Events go first: a machine is always told as it is now, so no event that is told later can undo it.
import { hasResult } from "../../machines/machine.js";
import { hasExpired } from "../../machines/output.js";
import { isHandleAlone, type FeedPart } from "../../machines/vocabulary.js";
import type { Sql } from "../../store/database.js";
import { readEvents, type StoredEvent } from "../../store/tables/events.js";
import { readSpelling } from "../../store/tables/expected.js";
import type { StoredHandle } from "../../store/tables/handles.js";
import { findMachines, readChangedMachines } from "../../store/tables/machines.js";
import { readFeedPieces, type OwnedPiece } from "../../store/tables/output.js";
import { findCurrent, toHandleKey, type HandleRef } from "../loaders/current-handle.js";
import { hasLiveOutput, readMachines, readSignalLogs } from "../loaders/machines.js";
import { readReason } from "../loaders/reports.js";

const PAGE = { events: 200, machines: 200, pieces: 500 };
/** With output, each event can bring a signal's log. */
const EVENTS_WITH_OUTPUT = 50;

export interface FeedInput {
  readonly ref: HandleRef;
  readonly parts: readonly FeedPart[];
  readonly afterEvent: number;
  readonly afterChange: number;
}

/** A machine that has only sent its result has no record, so its change is known by the event. */
const listResultIds = (events: readonly StoredEvent[]) =>
  events.flatMap(({ entry }) => (entry.type === "signal" && entry.outcome !== "duplicate" ? entry.id : []));

/** Gives the changed machines and the pieces of output up to one point, and that point. */
async function readChanges(sql: Sql, { pk, handle }: StoredHandle, { parts, afterChange }: FeedInput) {
  const hasNews = afterChange < handle.machines.seq;
  const changed =
    hasNews && parts.includes("machines") ? await readChangedMachines(sql, pk, afterChange, PAGE.machines) : [];
  const pieces = hasNews && parts.includes("output") ? await readFeedPieces(sql, pk, afterChange, PAGE.pieces) : [];
  const toSeq = Math.min(
    handle.machines.seq,
    changed[PAGE.machines - 1]?.row.seq ?? Infinity,
    pieces[PAGE.pieces - 1]?.piece.seq ?? Infinity,
  );
  return {
    changedIds: changed.filter(({ row }) => row.seq <= toSeq).map(({ row }) => row.id),
    pieces: pieces.filter(({ piece }) => piece.seq <= toSeq),
    toSeq,
  };
}

async function showPieces(sql: Sql, pieces: readonly OwnedPiece[], afterChange: number, nowMs: number) {
  const keys = [...new Set(pieces.map(({ machinePk }) => machinePk))].map((pk) => ({ pk }));
  const machines = new Map((await findMachines(sql, keys)).map(({ row, machine }) => [row.pk, machine]));
  const seqs = new Set(pieces.map(({ piece }) => piece.seq));
  return pieces.flatMap(({ machinePk, piece: { text, dropped, previousSeq, position } }) => {
    const machine = machines.get(machinePk);
    if (machine === undefined || hasExpired(machine, nowMs)) return [];
    // The piece before it was trimmed unread. How much of the earlier output the caller has is not known.
    const followsTrim = previousSeq > afterChange && !seqs.has(previousSeq);
    return { id: machine.id, text, dropped: followsTrim ? position - Buffer.byteLength(text) : dropped };
  });
}

/** Gives the logs that came with these results, of the machines that have no live output. */
async function showResultLogs(sql: Sql, stored: StoredHandle, ids: string[], nowMs: number) {
  const found = await readMachines(sql, stored, ids, nowMs);
  const silentIds = found
    .filter(({ view, machine }) => hasResult(view) && !hasLiveOutput(machine))
    .map(({ view }) => view.id);
  return [...(await readSignalLogs(sql, stored, silentIds))].map(([id, text]) => ({ id, text, dropped: 0 }));
}

async function showChanged(sql: Sql, stored: StoredHandle, ids: string[], nowMs: number) {
  const views = (await readMachines(sql, stored, ids, nowMs)).map(({ view }) => view);
  const missingIds = views.filter(({ state }) => state === "missing").map(({ id }) => id);
  const spell = await readSpelling(sql, stored, missingIds);
  const removed = missingIds.filter((id) => stored.handle.settings.expected === null || spell(id) !== id);
  return { machines: views.filter(({ id }) => !removed.includes(id)), removed };
}

/** Gives undefined if there is no such handle. */
export async function readFeed(sql: Sql, input: FeedInput) {
  const { ref, parts, afterEvent, afterChange } = input;
  const { stored, nowMs } = await findCurrent(sql, toHandleKey(ref));
  if (stored === undefined) return undefined;
  const { handle, lastSeq } = stored;
  const head = { handle, reason: await readReason(sql, stored, nowMs), nowMs };
  if (isHandleAlone(parts)) {
    const next = { afterEvent: lastSeq, afterChange: handle.machines.seq };
    return { ...head, events: [], machines: [], removed: [], output: [], next, more: false };
  }
  const limit = parts.includes("output") ? EVENTS_WITH_OUTPUT : PAGE.events;
  const range = { afterSeq: afterEvent, beforeSeq: lastSeq + 1, newestFirst: false, limit };
  const events = afterEvent < lastSeq ? await readEvents(sql, stored.pk, range) : [];
  const toEvent = events[limit - 1]?.seq ?? lastSeq;
  const { changedIds, pieces, toSeq } =
    toEvent === lastSeq ? await readChanges(sql, stored, input) : { changedIds: [], pieces: [], toSeq: afterChange };

  // An event has an id as it was spelled then.
  const toldIds = listResultIds(events.filter(({ generation }) => generation === handle.generation));
  const spell = await readSpelling(sql, stored, toldIds);
  const resultIds = [...new Set(toldIds.map((id) => spell(id) ?? id))];
  const forgottenIds = events.flatMap(({ entry }) => (entry.type === "forgotten" ? entry.id : []));
  const ids = parts.includes("machines") ? [...new Set([...forgottenIds, ...resultIds, ...changedIds])] : [];
  const logs = parts.includes("output") ? await showResultLogs(sql, stored, resultIds, nowMs) : [];
  return {
    ...head,
    events,
    ...(await showChanged(sql, stored, ids, nowMs)),
    output: [...(await showPieces(sql, pieces, afterChange, nowMs)), ...logs],
    next: { afterEvent: toEvent, afterChange: toSeq },
    more: toEvent < lastSeq || toSeq < handle.machines.seq,
  };
}
