// What is deleted in time. Each function takes one small batch and gives its size, so 0 means that nothing is left.
// Any number of nodes may run them at once.
import { computeExpiryMs } from "../handles/clock.js";
import type { Lane } from "../handles/events.js";
import type { Database, Row, Sql } from "./database.js";
import { Ledger } from "./ledger.js";
import { REMAINS_PROJECT, removeHandleRows, ROWS_AT_ONCE, weightOf } from "./remains.js";
import { handleFromRow, type HandleRow, type StoredHandle } from "./rows.js";
import { SENDERS_LANES } from "./timeline.js";

const HANDLES_AT_ONCE = 100;
/** So long, a refusal can still name the handle that a machine was signalling to. */
const DELETED_NAMES_KEPT_MS = 30 * 86_400_000;

/** Some of a table's rows. An index must serve `where` in the order of `age`. */
interface Rows {
  readonly table: string;
  readonly key: string;
  readonly where: string;
  readonly age: string;
}

export interface Cap extends Rows {
  readonly most: number;
}

const rejections = (where: string): Rows => ({ table: "rejections", key: "fingerprint", where, age: "position" });

const events = (lane: Lane): Rows => ({
  table: "events",
  key: "handle_pk, seq",
  where: `lane = '${lane}' AND ${SENDERS_LANES}`,
  age: "at_ms",
});

/** Across all handles. Each kind has its own cap, so a flood of one pushes out no other. */
export const overallCaps = {
  unnamedRejections: { ...rejections("handle_id = '' AND good_token = 0"), most: 10_000 },
  strangersRejections: { ...rejections("good_token = 0"), most: 50_000 },
  goodRejections: { ...rejections("good_token = 1"), most: 100_000 },
  strangerEvents: { ...events("stranger"), most: 50_000 },
  refusalEvents: { ...events("refusal"), most: 100_000 },
  chatterEvents: { ...events("chatter"), most: 200_000 },
} satisfies Record<string, Cap>;

/** The record of outages, which a timeout's reason is read from for as long as its handle is kept. */
export const uptimeCaps: Cap[] = [
  { table: "outages", key: "id", where: "TRUE", age: "to_ms", most: 10_000 },
  { table: "runs", key: "id", where: "TRUE", age: "seen_ms", most: 1000 },
];

/** Passing over rows that are locked, it never waits while it holds a lock, and so cannot deadlock with a signal. */
const unlocked = ({ kind }: Database) => (kind === "postgres" ? "FOR UPDATE SKIP LOCKED" : "");

/** Deletes the oldest of the rows, up to the age that `newest` gives. */
function deleteUpTo(
  database: Database,
  { table, key, where, age }: Rows,
  newest: (sql: Sql) => Promise<number | undefined>,
): Promise<number> {
  return database.write(async (sql) => {
    const boundary = await newest(sql);
    if (boundary === undefined) return 0;
    const keys = await sql.query<Row>(
      `SELECT ${key} FROM ${table} WHERE ${where} AND ${age} <= ? ORDER BY ${age} LIMIT ? ${unlocked(database)}`,
      [boundary, ROWS_AT_ONCE],
    );
    await sql.remove(table, keys);
    return keys.length;
  });
}

export function deletePastCap(database: Database, cap: Cap): Promise<number> {
  const text = `SELECT ${cap.age} AS age FROM ${cap.table} WHERE ${cap.where} ORDER BY ${cap.age} DESC LIMIT 1 OFFSET ?`;
  return deleteUpTo(database, cap, async (sql) => (await sql.query<{ age: number }>(text, [cap.most]))[0]?.age);
}

/** A rejection's position is the time in microseconds at which it last came. */
export function deleteOldRejections(database: Database, keepMs: number): Promise<number> {
  return deleteUpTo(database, rejections("TRUE"), async (sql) => Math.max(0, (await sql.now()) - keepMs) * 1000);
}

export function deleteOldNames(database: Database): Promise<number> {
  const names = { table: "deleted_handles", key: "id", where: "TRUE", age: "deleted_ms" };
  return deleteUpTo(database, names, async (sql) => (await sql.now()) - DELETED_NAMES_KEPT_MS);
}

/** As many of the handles as make one batch, and at least one if there is any. */
function firstBatch(rows: readonly HandleRow[]): StoredHandle[] {
  const batch = [];
  let weight = 0;
  for (const row of rows) {
    const stored = handleFromRow(row);
    weight += weightOf(stored);
    if (weight > ROWS_AT_ONCE && batch.length > 0) break;
    batch.push(stored);
  }
  return batch;
}

async function expiredIds(sql: Sql): Promise<string[]> {
  const text = "SELECT * FROM handles WHERE expires_ms <= ? ORDER BY expires_ms LIMIT ?";
  return firstBatch(await sql.query<HandleRow>(text, [await sql.now(), HANDLES_AT_ONCE])).map(
    ({ handle }) => handle.id,
  );
}

export async function deleteExpiredHandles(database: Database): Promise<number> {
  const ids = await database.read(expiredIds);
  if (ids.length === 0) return 0;
  return Ledger.write(database, async (ledger) => {
    // Since the look, one may have been signalled, reopened or given a longer keep.
    const locked = await ledger.lockByIds(ids);
    const expired = locked.filter(({ handle }) => (computeExpiryMs(handle) ?? Infinity) <= ledger.nowMs);
    await ledger.remove(expired);
    return expired.length;
  });
}

export function deleteOldSnapshots(database: Database): Promise<number> {
  return database.write(async (sql) => {
    const old = await sql.query<{ pk: number }>(
      `SELECT handle_pk AS pk FROM snapshots WHERE until_ms <= ? ORDER BY until_ms LIMIT ? ${unlocked(database)}`,
      [await sql.now(), HANDLES_AT_ONCE],
    );
    const batch = firstBatch(await sql.find<HandleRow>("handles", old));
    await sql.remove(
      "snapshots",
      batch.map(({ pk }) => ({ handle_pk: pk })),
    );
    await removeHandleRows(sql, batch);
    return batch.length;
  });
}

/** The tables in which a handle can have many rows, each with what tells those rows apart. */
const PARTS = { signals: "id", tokens: "bound_id", events: "seq", expected: "folded" };

/** Deletes a piece of what a large handle has left behind, and its own row last. */
export function deleteRemains(database: Database): Promise<number> {
  return database.write(async (sql) => {
    const text = `SELECT pk FROM handles WHERE project = ? ORDER BY name LIMIT 1 ${unlocked(database)}`;
    const [remains] = await sql.query<{ pk: number }>(text, [REMAINS_PROJECT]);
    if (remains === undefined) return 0;
    for (const [table, column] of Object.entries(PARTS)) {
      const keys = await sql.query<Row>(
        `SELECT handle_pk, ${column} FROM ${table} WHERE handle_pk = ? ORDER BY ${column} LIMIT ?`,
        [remains.pk, ROWS_AT_ONCE],
      );
      await sql.remove(table, keys);
      if (keys.length > 0) return keys.length;
    }
    await sql.remove("handles", [remains]);
    return 1;
  });
}
