// The rejections table by machine: each one's last refusal in this round, and what becomes of them when it is gone.
import type { Departure, LoggedRefusal } from "../../handles/counting/refuse.js";
import type { RefusalCode } from "../../problems/refusals.js";
import { foldId } from "../../signals/id.js";
import { formatTime } from "../../text/time.js";
import type { Sql } from "../database.js";
import { Conditions } from "../statements.js";
import { readSpelling } from "./expected.js";
import type { StoredHandle } from "./handles.js";
import type { RejectionDetails, RejectionRow } from "./rejections.js";

const selectOfMachines = ({ handle }: StoredHandle) =>
  new Conditions().add("handle_id = ? AND generation = ? AND machine IS NOT NULL", handle.id, handle.generation);

/** Letter case tells two machines apart only on a handle without `expect`. */
const toMachineKey = ({ handle }: StoredHandle, id: string) => (handle.settings.expected === null ? id : foldId(id));

export function selectOfMachine(stored: StoredHandle, id: string): Conditions {
  const where = selectOfMachines(stored).add("machine = ?", foldId(id));
  return stored.handle.settings.expected === null ? where.add("sender_id = ?", id) : where;
}

type LastRow = Pick<RejectionRow, "code" | "cause" | "at_ms"> & { sender_id: string };

/** Gives each machine's last refusal of this round, newest first. The cap on a handle's rejections bounds the work. */
async function readLastRows(sql: Sql, stored: StoredHandle): Promise<Map<string, LastRow>> {
  const last = new Map<string, LastRow>();
  if (stored.handle.tally.rejections === 0) return last;
  const { text, values } = selectOfMachines(stored);
  const query = `SELECT sender_id, code, cause, at_ms FROM rejections WHERE ${text} ORDER BY position DESC`;
  for (const row of await sql.query<LastRow>(query, values)) {
    const key = toMachineKey(stored, row.sender_id);
    if (!last.has(key)) last.set(key, row);
  }
  return last;
}

export interface LastRefusal {
  readonly code: string;
  readonly cause: string | null;
  /** As the API writes a time. */
  readonly at: string;
}

/** Gives the last refusal of those among the ids that have had one, under each id as it was given. */
export async function findLastRefusals(sql: Sql, stored: StoredHandle, ids: readonly string[]) {
  const found = new Map<string, LastRefusal>();
  if (ids.length === 0) return found;
  const last = await readLastRows(sql, stored);
  for (const id of ids) {
    const row = last.get(toMachineKey(stored, id));
    if (row !== undefined) found.set(id, { code: row.code, cause: row.cause || null, at: formatTime(row.at_ms) });
  }
  return found;
}

/** Gives the ids that have had a refusal, the latest first, as the handle spells them. None is outside its `expect`. */
export async function listRefusedIds(sql: Sql, stored: StoredHandle, limit: number): Promise<string[]> {
  const ids = [...(await readLastRows(sql, stored)).values()].map(({ sender_id }) => sender_id);
  const spell = await readSpelling(sql, stored, ids);
  return ids.flatMap((id) => spell(id) ?? []).slice(0, limit);
}

/** The rows of this round that were not detached. A fingerprint has no full stop until then. */
const selectAttached = ({ handle }: StoredHandle) =>
  new Conditions().add("handle_id = ? AND generation = ? AND fingerprint NOT LIKE '%.%'", handle.id, handle.generation);

/**
 * Keeps the refusals of machines that have gone from passing for those of the next machines to have their ids, and
 * gives their number. The rows stay in the log, under new fingerprints, so that no later refusal folds into them.
 */
export async function detachRejections(sql: Sql, stored: StoredHandle, departures: readonly Departure[]) {
  // A long list is first cut down to the ids that have any.
  const last = departures.length > 1 ? await readLastRows(sql, stored) : undefined;
  let detached = 0;
  for (const { id, untilMs = Number.MAX_SAFE_INTEGER } of departures) {
    if (id !== null && last?.has(toMachineKey(stored, id)) === false) continue;
    const { text, values } = id === null ? selectAttached(stored).add("good_token = 1") : selectOfMachine(stored, id);
    const rows = await sql.query<Pick<RejectionRow, "times">>(
      `UPDATE rejections SET machine = NULL, fingerprint = fingerprint || ? WHERE ${text} AND at_ms <= ? RETURNING times`,
      [`.${stored.lastSeq}`, ...values, untilMs],
    );
    for (const { times } of rows) detached += times;
  }
  return detached;
}

/** Gives this round's refusals that were not detached, oldest first. The cap on a handle's rejections bounds them. */
export async function readAttachedRefusals(sql: Sql, stored: StoredHandle): Promise<LoggedRefusal[]> {
  const { text, values } = selectAttached(stored);
  const rows = await sql.query<Pick<RejectionRow, "good_token" | "sender_id" | "details"> & { code: RefusalCode }>(
    `SELECT code, good_token, sender_id, details FROM rejections WHERE ${text} ORDER BY position`,
    values,
  );
  return rows.map(({ code, good_token, sender_id, details }) => {
    const { cause, detail, fatal_since: fatalSince } = JSON.parse(details) as RejectionDetails;
    return { digest: { code, cause, detail: good_token === 1 ? detail : null, id: sender_id }, fatalSince };
  });
}
