import { laneCaps, type Entry, type Lane } from "../handles/events.js";
import type { State } from "../handles/handle.js";
import type { Sql } from "./database.js";
import { trimRejectionsOf } from "./rejections.js";
import type { StoredHandle } from "./rows.js";

export interface StoredEvent {
  readonly seq: number;
  readonly atMs: number;
  readonly generation: number;
  readonly entry: Entry;
}

/** Spelled as in the partial indexes, which serve only queries that repeat it. */
export const SENDERS_LANES = "lane NOT IN ('life', 'result')";

export interface EventRange {
  readonly afterSeq: number;
  readonly beforeSeq: number;
  readonly newestFirst: boolean;
  readonly limit: number;
}

export async function eventsOf(sql: Sql, handlePk: number, range: EventRange): Promise<StoredEvent[]> {
  const rows = await sql.query<{ seq: number; at_ms: number; generation: number; entry: string }>(
    `SELECT seq, at_ms, generation, entry FROM events WHERE handle_pk = ? AND seq > ? AND seq < ?
     ORDER BY seq ${range.newestFirst ? "DESC" : "ASC"} LIMIT ?`,
    [handlePk, range.afterSeq, range.beforeSeq, range.limit],
  );
  return rows.map(({ seq, at_ms, generation, entry }) => ({
    seq,
    atMs: at_ms,
    generation,
    entry: JSON.parse(entry) as Entry,
  }));
}

/** The ids that have had a result since a point in the timeline. */
export async function resultIdsAfter(sql: Sql, handlePk: number, seq: number): Promise<string[]> {
  const text = "SELECT entry FROM events WHERE handle_pk = ? AND seq > ? AND lane = 'result'";
  const rows = await sql.query<{ entry: string }>(text, [handlePk, seq]);
  return rows.map(({ entry }) => (JSON.parse(entry) as { id: string }).id);
}

/** Deletes a handle's oldest events past the lane's cap, and the rejections that go with a lane of refusals. */
export async function trimLane(sql: Sql, { pk, handle }: StoredHandle, lane: Lane): Promise<void> {
  const ofLane = `handle_pk = ? AND lane = ? ${lane === "life" || lane === "result" ? "" : `AND ${SENDERS_LANES}`}`;
  await sql.query(
    `DELETE FROM events WHERE ${ofLane} AND seq <= (SELECT seq FROM events WHERE ${ofLane} ORDER BY seq DESC LIMIT 1 OFFSET ?)`,
    [pk, lane, pk, lane, laneCaps[lane]],
  );
  if (lane === "refusal" || lane === "stranger")
    await trimRejectionsOf(sql, handle.id, lane === "refusal", laneCaps[lane]);
}

/** As little as tells a waiter whether to look again. */
export interface Mark {
  pk: number;
  id: string;
  state: State;
  last_seq: number;
  /** Where in the timeline the newest snapshot was taken. */
  snapshot_seq: number | null;
}

export function marksOf(sql: Sql, handleIds: readonly string[]): Promise<Mark[]> {
  return sql.find<Mark>(
    "handles",
    handleIds.map((id) => ({ id })),
    {
      columns: "pk, id, state, last_seq, (SELECT max(seq) FROM snapshots WHERE handle_id = handles.id) AS snapshot_seq",
    },
  );
}
