// A waiter may read its handle a moment after the verdict, or a whole poll later on another node. By then a delete, a
// reset, a reopening or a forgotten id may have undone that verdict. So such a change first leaves a snapshot, which
// waiters read with the same code as any handle.
import { updateTally } from "../../handles/counting/tally.js";
import { DELETED_REASON } from "../../handles/lifecycle.js";
import type { Sql } from "../../store/database.js";
import { copyExpect } from "../../store/tables/expected.js";
import type { StoredHandle } from "../../store/tables/handles.js";
import {
  hasSnapshotBetween,
  insertSnapshot,
  turnIntoSnapshots,
  type NewSnapshot,
} from "../../store/tables/snapshots.js";

/** How long after a verdict its waiters may take to read it. They poll each second, so this is for a node that stalls. */
const HEARD_WITHIN_MS = 60_000;

const findNewestMs = (...timesMs: (number | undefined)[]) => Math.max(...timesMs.map((ms) => ms ?? -Infinity));

function describeSnapshot(stored: StoredHandle, takenMs: number): NewSnapshot {
  const { lastSignalMs, concludedMs } = stored.handle.tally;
  return { stored, takenMs, untilMs: findNewestMs(lastSignalMs, concludedMs) + HEARD_WITHIN_MS };
}

/**
 * Comes before a change that undoes the handle's settlement or takes results away, and takes a snapshot if a waiter may
 * not have heard of them yet. `resultMs` is no earlier than the newest result that will go.
 */
export async function keepForWaiters(sql: Sql, stored: StoredHandle, nowMs: number, resultMs?: number): Promise<void> {
  const { handle } = stored;
  const verdictMs = findNewestMs(resultMs, handle.state === "pending" ? undefined : handle.tally.concludedMs);
  if (verdictMs + HEARD_WITHIN_MS <= nowMs) return;
  // A snapshot that seems to come from the future was taken before the clock was set back.
  if (await hasSnapshotBetween(sql, handle.id, verdictMs, nowMs)) return;
  const snapshotPk = await insertSnapshot(sql, describeSnapshot(stored, nowMs));
  if (snapshotPk !== undefined) {
    await copyExpect(sql, stored.pk, snapshotPk);
    stored.tasks.push({ kind: "copySignals", snapshotPk });
  }
  stored.handle = { ...handle, tally: updateTally(handle.tally, { concludedMs: undefined }) };
}

/** Of handles that are being deleted, keeps those whose waiters may have news to hear. Gives the others. */
export async function keepDeletedForWaiters(sql: Sql, handles: readonly StoredHandle[], nowMs: number) {
  // A waiter needs no snapshot to learn of the deletion itself.
  const hasNews = ({ handle: { tally, headline } }: StoredHandle) =>
    findNewestMs(tally.lastSignalMs, headline === DELETED_REASON ? undefined : tally.concludedMs) + HEARD_WITHIN_MS >
    nowMs;
  await turnIntoSnapshots(
    sql,
    handles.filter(hasNews).map((stored) => describeSnapshot(stored, nowMs)),
  );
  return handles.filter((stored) => !hasNews(stored));
}
