// The events table: each handle's timeline. The column `lane` holds an event's group.
import { eventLimits, getMachineId, type Entry, type EventGroup } from "../../handles/events.js";
import type { Sql } from "../database.js";
import { BATCH_ROWS, Conditions, type AgingRows } from "../statements.js";

export interface StoredEvent {
  readonly seq: number;
  readonly atMs: number;
  readonly generation: number;
  readonly entry: Entry;
}

export interface NewEvent extends StoredEvent {
  readonly handlePk: number;
  readonly group: EventGroup;
}

export interface EventRange {
  readonly afterSeq: number;
  readonly beforeSeq: number;
  readonly newestFirst: boolean;
  readonly limit: number;
}

/** The groups that senders can flood. This is spelled as in the partial indexes, which serve only queries that repeat it. */
const FLOODABLE = "lane NOT IN ('life', 'result')";

/** Selects one of those groups across all handles. */
export const selectEvents = (group: EventGroup): AgingRows => ({
  table: "events",
  key: "handle_pk, seq",
  where: `lane = '${group}' AND ${FLOODABLE}`,
  age: "at_ms",
});

export function insertEvents(sql: Sql, events: readonly NewEvent[]): Promise<void> {
  const rows = events.map(({ handlePk, seq, group, atMs, generation, entry }) => ({
    handle_pk: handlePk,
    seq,
    lane: group,
    at_ms: atMs,
    generation,
    entry: JSON.stringify(entry),
    machine: getMachineId(entry),
  }));
  return sql.insert("events", rows);
}

interface EventMachine {
  readonly id: string;
  /** On a handle without `expect`, letter case tells two machines apart. */
  readonly isExact: boolean;
}

/** Does what lower() does in both databases. */
const lowerAscii = (text: string) => text.replace(/[A-Z]/g, (letter) => letter.toLowerCase());

export async function readEvents(
  sql: Sql,
  handlePk: number,
  range: EventRange,
  machine?: EventMachine,
): Promise<StoredEvent[]> {
  const where = new Conditions().add(
    "handle_pk = ? AND seq > ? AND seq < ?",
    handlePk,
    range.afterSeq,
    range.beforeSeq,
  );
  // This reads through the handle's events. An index by machine would slow every signal down.
  if (machine !== undefined) where.add("lower(machine) = ?", lowerAscii(machine.id));
  if (machine?.isExact) where.add("machine = ?", machine.id);
  const rows = await sql.query<{ seq: number; at_ms: number; generation: number; entry: string }>(
    `SELECT seq, at_ms, generation, entry FROM events WHERE ${where.text}
     ORDER BY seq ${range.newestFirst ? "DESC" : "ASC"} LIMIT ?`,
    [...where.values, range.limit],
  );
  return rows.map(({ seq, at_ms, generation, entry }) => ({
    seq,
    atMs: at_ms,
    generation,
    entry: JSON.parse(entry) as Entry,
  }));
}

/** Gives the ids that have had a result since a point in the timeline. */
export async function readResultIds(
  sql: Sql,
  handlePk: number,
  afterSeq: number,
  lastSeq = Number.MAX_SAFE_INTEGER,
): Promise<string[]> {
  const text = "SELECT entry FROM events WHERE handle_pk = ? AND seq > ? AND seq <= ? AND lane = 'result'";
  const rows = await sql.query<{ entry: string }>(text, [handlePk, afterSeq, lastSeq]);
  return rows.map(({ entry }) => (JSON.parse(entry) as { id: string }).id);
}

/** Gives how many new events a group takes between two trims, which spreads their cost thin. */
export const getTrimInterval = (group: EventGroup) => Math.min(eventLimits[group] / 10, BATCH_ROWS);

/** Deletes a handle's oldest events of one group, past that group's limit. `intervals` have passed since the last trim. */
export async function trimEvents(sql: Sql, handlePk: number, group: EventGroup, intervals: number): Promise<void> {
  const where = `handle_pk = ? AND lane = '${group}' ${group === "life" || group === "result" ? "" : `AND ${FLOODABLE}`}`;
  // It would take long to count back over all results. Nothing else deletes them, so as many go as have come.
  const [order, offset] =
    group === "result" ? ["ASC", intervals * getTrimInterval(group) - 1] : ["DESC", eventLimits[group]];
  await sql.query(
    `DELETE FROM events WHERE ${where} AND seq <= (SELECT seq FROM events WHERE ${where} ORDER BY seq ${order} LIMIT 1 OFFSET ?)`,
    [handlePk, handlePk, offset],
  );
}
