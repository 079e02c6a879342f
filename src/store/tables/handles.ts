// The handles table: a row for each handle, which is also the lock on everything else that belongs to it.
import { computeExpiryMs } from "../../handles/clock.js";
import type { EventGroup } from "../../handles/events.js";
import { defaultSettings, isHeld, type Handle, type Settings, type State, type Tally } from "../../handles/handle.js";
import { countMachines } from "../../handles/machines.js";
import type { Task } from "../../handles/tasks.js";
import { noMachines, type MachineTally } from "../../machines/machine.js";
import { machineStates, type MachineState } from "../../machines/vocabulary.js";
import type { FindOptions, ProjectName, Sql, Value } from "../database.js";
import { insertIfNew, updateChanged } from "../statements.js";

/** Sorts a handle whose clock is held after every running one. */
const NEVER_DUE_MS = Number.MAX_SAFE_INTEGER;

/** No project can have these names. Rows under them are snapshots, and deleted handles that wait to be purged. */
export const hiddenProjects = { snapshots: "(snapshots)", purge: "" };

export type HandleKey = ProjectName | { id: string };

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
  /** The JSON of `eventCounts`. */
  lanes: string;
  created_ms: number;
  touched_ms: number;
  started_ms: number | null;
  timeout_from_ms: number | null;
  idle_from_ms: number | null;
  deadline_ms: number | null;
  settled_ms: number | null;
  /** The handle's `headline`. */
  verdict: string | null;
  due_ms: number | null;
  expires_ms: number | null;
  tasks: string | null;
  machine_tally: string | null;
  silence_ms: number | null;
} & Record<MachineState, number>;

/** A handle with the store's own facts about it. */
export interface StoredHandle {
  readonly pk: number;
  handle: Handle;
  /** The number of its newest event. Every change to the handle's signals or settings raises it. */
  lastSeq: number;
  /** How many events of each group have been written so far. */
  readonly eventCounts: Partial<Record<EventGroup, number>>;
  /** What is left of a large change, and when that change began. */
  readonly tasks: Task[];
  tasksAtMs?: number | undefined;
  /** The row as it was last read or written, and the settings that it holds. */
  saved?: { readonly row: HandleRow; readonly settings: Settings };
}

export function parseHandleRow(row: HandleRow): StoredHandle {
  // A setting that was added after the handle was stored has its default.
  const settings = Object.assign({}, defaultSettings, JSON.parse(row.settings) as Settings);
  const handle: Handle = {
    id: row.id,
    project: row.project,
    name: row.name,
    generation: row.generation,
    state: row.state,
    settings,
    tally: JSON.parse(row.tally) as Tally,
    machines:
      row.machine_tally === null
        ? noMachines
        : Object.assign({}, noMachines, JSON.parse(row.machine_tally) as MachineTally),
    createdMs: row.created_ms,
    touchedMs: row.touched_ms,
    startedMs: row.started_ms,
    timeoutFromMs: row.timeout_from_ms,
    idleFromMs: row.idle_from_ms,
    deadlineMs: row.deadline_ms,
    settledMs: row.settled_ms,
    headline: row.verdict,
  };
  const left = row.tasks === null ? undefined : (JSON.parse(row.tasks) as { atMs: number; tasks: Task[] });
  return {
    pk: row.pk,
    handle,
    lastSeq: row.last_seq,
    eventCounts: JSON.parse(row.lanes) as StoredHandle["eventCounts"],
    tasks: left?.tasks ?? [],
    tasksAtMs: left?.atMs,
    saved: { row, settings },
  };
}

function toHandleRow({ pk, handle, lastSeq, eventCounts, tasks, tasksAtMs, saved }: StoredHandle): HandleRow {
  const { missing, booting, lost, succeeded, failed } = countMachines(handle);
  return {
    pk,
    id: handle.id,
    project: handle.project,
    name: handle.name,
    generation: handle.generation,
    state: handle.state,
    settings: handle.settings === saved?.settings ? saved.row.settings : JSON.stringify(handle.settings),
    tally: JSON.stringify(handle.tally),
    last_seq: lastSeq,
    lanes: JSON.stringify(eventCounts),
    created_ms: handle.createdMs,
    touched_ms: handle.touchedMs,
    started_ms: handle.startedMs,
    timeout_from_ms: handle.timeoutFromMs,
    idle_from_ms: handle.idleFromMs,
    deadline_ms: handle.deadlineMs,
    settled_ms: handle.settledMs,
    verdict: handle.headline,
    due_ms: handle.state === "pending" ? (handle.deadlineMs ?? NEVER_DUE_MS) : null,
    expires_ms: computeExpiryMs(handle),
    tasks: tasks.length === 0 ? null : JSON.stringify({ atMs: tasksAtMs, tasks }),
    machine_tally: handle.machines.seq === 0 ? null : JSON.stringify(handle.machines),
    silence_ms: handle.machines.dueMs ?? null,
    missing,
    booting,
    lost,
    succeeded,
    failed,
  };
}

/** Gives the row of a new handle or of a copy, for which the database chooses the primary key. */
export function toNewRow(stored: StoredHandle): Record<string, Value> {
  return Object.fromEntries(Object.entries(toHandleRow(stored)).filter(([column]) => column !== "pk"));
}

export async function findHandles(sql: Sql, keys: readonly HandleKey[], lock?: FindOptions["lock"]) {
  return (await sql.find<HandleRow>("handles", keys, { lock })).map(parseHandleRow);
}

/** Gives those of the ids that a handle has, whether or not it is locked. */
export async function findHandleIds(sql: Sql, ids: readonly string[]): Promise<string[]> {
  const keys = ids.map((id) => ({ id }));
  return (await sql.find<{ id: string }>("handles", keys, { columns: "id" })).map(({ id }) => id);
}

/** Gives undefined when the name is taken. */
export async function insertHandle(sql: Sql, handle: Handle): Promise<StoredHandle | undefined> {
  const unsaved = toNewRow({ pk: 0, handle, lastSeq: 0, eventCounts: {}, tasks: [] });
  const row = await insertIfNew<HandleRow>(sql, "handles", unsaved, "project, name");
  return row && parseHandleRow(row);
}

export function updateHandles(sql: Sql, handles: readonly StoredHandle[]): Promise<void> {
  const changes = handles.map((stored) => {
    const change = { before: stored.saved?.row, after: toHandleRow(stored) };
    stored.saved = { row: change.after, settings: stored.handle.settings };
    return change;
  });
  return updateChanged(sql, "handles", changes);
}

/**
 * Gives the handles that are due soonest, in one project or in all: at their deadline, or when a machine may be lost.
 * Of the second kind it looks no further than `untilMs`.
 */
export async function listNearestDue(sql: Sql, limit: number, untilMs: number, project?: string) {
  const [where, values] = project === undefined ? ["", []] : ["project = ? AND", [project]];
  const deadlines = `SELECT id, due_ms FROM handles WHERE ${where} due_ms IS NOT NULL ORDER BY due_ms LIMIT ?`;
  // The expression keeps the indexes of projects out of the plan.
  const silences = `SELECT id, silence_ms AS due_ms FROM handles
    WHERE ${where.replace("project", "project || ''")} silence_ms <= ? ORDER BY silence_ms LIMIT ?`;
  return sql.query<{ id: string; due_ms: number }>(
    `SELECT id, min(due_ms) AS due_ms FROM (
       SELECT * FROM (${deadlines}) AS deadlines UNION ALL SELECT * FROM (${silences}) AS silences
     ) AS due GROUP BY id ORDER BY min(due_ms) LIMIT ?`,
    [...values, limit, ...values, untilMs, limit, limit],
  );
}

/** Gives the settled handles whose `keep` has passed, and that no other handle's `reads` names. */
export async function listExpiredHandles(sql: Sql, nowMs: number, limit: number): Promise<StoredHandle[]> {
  const isNamed = `SELECT 1 FROM reads
    WHERE reads.project = handles.project AND reads.name = handles.name AND handle_pk <> handles.pk LIMIT 1`;
  const text = `SELECT * FROM handles WHERE expires_ms <= ? AND (${isNamed}) IS NULL ORDER BY expires_ms LIMIT ?`;
  return (await sql.query<HandleRow>(text, [nowMs, limit])).map(parseHandleRow);
}

/** Adds up the machines of pending handles, in one project or in all. */
export function sumMachines(
  sql: Sql,
  project?: string,
): Promise<({ project: string } & Record<MachineState, number>)[]> {
  const sums = machineStates.map((state) => `CAST(sum(${state}) AS BIGINT) AS ${state}`);
  return sql.query(
    `SELECT project, ${sums.join()} FROM handles
     WHERE ${project === undefined ? "" : "project = ? AND"} due_ms IS NOT NULL GROUP BY project`,
    project === undefined ? [] : [project],
  );
}

export async function listIdsWithTasks(sql: Sql, limit: number): Promise<string[]> {
  const text = "SELECT id FROM handles WHERE tasks IS NOT NULL ORDER BY pk LIMIT ?";
  return (await sql.query<{ id: string }>(text, [limit])).map(({ id }) => id);
}

/** Tells how far these handles have come, in just enough detail to choose which of their waiters should read again. */
export async function findHandleVersions(sql: Sql, ids: readonly string[]) {
  const snapshotSeq = "(SELECT max(seq) FROM snapshots WHERE handle_id = handles.id) AS snapshot_seq";
  const columns = `pk, id, state, started_ms, last_seq, lanes, machine_tally, ${snapshotSeq}`;
  const keys = ids.map((id) => ({ id }));
  const rows = await sql.find<HandleRow & { snapshot_seq: number | null }>("handles", keys, { columns });
  return rows.map(({ pk, id, state, started_ms, last_seq, lanes, machine_tally, snapshot_seq }) => ({
    pk,
    id,
    state,
    isHeld: isHeld({ state, startedMs: started_ms }),
    lastSeq: last_seq,
    /** Where in the timeline the newest snapshot was taken. */
    snapshotSeq: snapshot_seq ?? 0,
    ownerChanges: (JSON.parse(lanes) as StoredHandle["eventCounts"]).life ?? 0,
    machineSeq: machine_tally === null ? 0 : (JSON.parse(machine_tally) as MachineTally).seq,
  }));
}
