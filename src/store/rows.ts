// Handles and signal records as table rows, and back.
import { computeExpiryMs } from "../handles/clock.js";
import type { Lane } from "../handles/events.js";
import type { Handle, Settings, SignalRecord, State, Tally } from "../handles/handle.js";
import type { Note, Status } from "../signals/signal.js";

/** Sorts a held handle after every running one. */
const NEVER_DUE_MS = Number.MAX_SAFE_INTEGER;

export type HandleRow = {
  pk: number;
  id: string;
  project: string;
  name: string;
  generation: number;
  state: State;
  settings: string;
  tally: string;
  last_seq: number;
  lanes: string;
  created_ms: number;
  touched_ms: number;
  started_ms: number | null;
  timeout_from_ms: number | null;
  idle_from_ms: number | null;
  deadline_ms: number | null;
  settled_ms: number | null;
  verdict: string | null;
  due_ms: number | null;
  expires_ms: number | null;
};

export type SignalRow = {
  handle_pk: number;
  id: string;
  status: Status;
  at_ms: number;
  late: number;
  automatic: number;
  stray: number;
  source: string;
  reason: string;
  notes: string;
  data: string | null;
  log: string | null;
  request_digest?: string | null;
};

/** A handle with the store's own facts about it. */
export interface StoredHandle {
  readonly pk: number;
  handle: Handle;
  lastSeq: number;
  /** Events written so far, by lane. */
  readonly lanes: Partial<Record<Lane, number>>;
}

export function handleFromRow(row: HandleRow): StoredHandle {
  const handle: Handle = {
    id: row.id,
    project: row.project,
    name: row.name,
    generation: row.generation,
    state: row.state,
    settings: JSON.parse(row.settings) as Settings,
    tally: JSON.parse(row.tally) as Tally,
    createdMs: row.created_ms,
    touchedMs: row.touched_ms,
    startedMs: row.started_ms,
    timeoutFromMs: row.timeout_from_ms,
    idleFromMs: row.idle_from_ms,
    deadlineMs: row.deadline_ms,
    settledMs: row.settled_ms,
    verdict: row.verdict,
  };
  return { pk: row.pk, handle, lastSeq: row.last_seq, lanes: JSON.parse(row.lanes) as StoredHandle["lanes"] };
}

/** `settings` is their JSON, where the caller has it already. */
export function handleToRow(
  { pk, handle, lastSeq, lanes }: StoredHandle,
  settings = JSON.stringify(handle.settings),
): HandleRow {
  return {
    pk,
    id: handle.id,
    project: handle.project,
    name: handle.name,
    generation: handle.generation,
    state: handle.state,
    settings,
    tally: JSON.stringify(handle.tally),
    last_seq: lastSeq,
    lanes: JSON.stringify(lanes),
    created_ms: handle.createdMs,
    touched_ms: handle.touchedMs,
    started_ms: handle.startedMs,
    timeout_from_ms: handle.timeoutFromMs,
    idle_from_ms: handle.idleFromMs,
    deadline_ms: handle.deadlineMs,
    settled_ms: handle.settledMs,
    verdict: handle.verdict,
    due_ms: handle.state === "pending" ? (handle.deadlineMs ?? NEVER_DUE_MS) : null,
    expires_ms: computeExpiryMs(handle),
  };
}

export function recordFromRow(row: SignalRow): SignalRecord {
  return {
    id: row.id,
    status: row.status,
    reason: JSON.parse(row.reason) as string,
    notes: JSON.parse(row.notes) as Note[],
    source: row.source,
    atMs: row.at_ms,
    late: row.late === 1,
    automatic: row.automatic === 1,
    stray: row.stray === 1,
    dataJson: row.data,
    log: row.log === null ? null : (JSON.parse(row.log) as string),
    requestDigest: row.request_digest ?? undefined,
  };
}

export function recordToRow(handlePk: number, record: SignalRecord): SignalRow {
  return {
    handle_pk: handlePk,
    id: record.id,
    status: record.status,
    at_ms: record.atMs,
    late: Number(record.late),
    automatic: Number(record.automatic),
    stray: Number(record.stray),
    source: record.source,
    reason: JSON.stringify(record.reason),
    notes: JSON.stringify(record.notes),
    data: record.dataJson,
    log: record.log === null ? null : JSON.stringify(record.log),
    request_digest: record.requestDigest ?? null,
  };
}
