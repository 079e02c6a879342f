// Gives a query its handle's roster. A page asks every second, so a roster is kept for a while, and the next query reads
// only the machines that have changed. That only saves time: a roster that is in any doubt is read anew.
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { getHeapStatistics } from "node:v8";
import { eventLimits } from "../../handles/events.js";
import { countMachines } from "../../handles/machines.js";
import { Roster, type Steps } from "../../machines/fleet/roster.js";
import { machineStates } from "../../machines/vocabulary.js";
import type { Sql } from "../../store/database.js";
import { readResultIds } from "../../store/tables/events.js";
import { readExpect } from "../../store/tables/expected.js";
import type { StoredHandle } from "../../store/tables/handles.js";
import { readChangedOutlines, readOutlinePage } from "../../store/tables/machines.js";
import { findResults, readResultStatusPage } from "../../store/tables/results.js";

const ROWS_AT_ONCE = 500;
const EVENTS_AT_ONCE = 2000;
/** On PostgreSQL this runs in the thread that takes signals. */
const LONGEST_TURN_MS = 2;
const KEPT_MS = 30_000;
const ROSTERS_KEPT = 100;
const BYTES_KEPT = Math.min(128 * 1024 * 1024, getHeapStatistics().heap_size_limit / 8);

/** How far a handle has come. None of these ever falls. */
function getVersion({ lastSeq, handle, eventCounts: { life = 0, result = 0 } }: StoredHandle) {
  return { lastSeq, machineSeq: handle.machines.seq, ownerChanges: life, results: result };
}

interface Kept {
  readonly roster: Roster;
  readonly version: ReturnType<typeof getVersion>;
  readonly timer: NodeJS.Timeout;
}

/** By their handles' ids, the least recently used first. A roster is not in here while a query uses it. */
const kept = new Map<string, Kept>();

function takeOut(handleId: string): Kept | undefined {
  const found = kept.get(handleId);
  clearTimeout(found?.timer);
  kept.delete(handleId);
  return found;
}

function keep(stored: StoredHandle, roster: Roster): void {
  const { id } = stored.handle;
  takeOut(id);
  // Which stages are left out would depend on when it was first read.
  if (roster.hasUntrackedStages || roster.bytes > BYTES_KEPT) return;
  kept.set(id, { roster, version: getVersion(stored), timer: setTimeout(() => takeOut(id), KEPT_MS).unref() });
  let bytes = [...kept.values()].reduce((sum, each) => sum + each.roster.bytes, 0);
  for (const oldest of kept.keys()) {
    if (bytes <= BYTES_KEPT && kept.size <= ROSTERS_KEPT) return;
    bytes -= takeOut(oldest)?.roster.bytes ?? 0;
  }
}

export async function runSteps<Result>(steps: Steps<Result>): Promise<Result> {
  for (let sinceMs = performance.now(); ;) {
    const step = steps.next();
    if (step.done) return step.value;
    if (performance.now() - sinceMs < LONGEST_TURN_MS) continue;
    await yieldToOthers();
    sinceMs = performance.now();
  }
}

/** Passes each row to `add`, a page at a time. */
async function scan<Row>(readAfter: (last: Row | undefined) => Promise<Row[]>, add: (row: Row) => void) {
  for (let page = await readAfter(undefined); ; page = await readAfter(page.at(-1))) {
    for (const row of page) add(row);
    if (page.length < ROWS_AT_ONCE) return;
    await yieldToOthers();
  }
}

async function readRoster(sql: Sql, stored: StoredHandle): Promise<Roster> {
  const { pk } = stored;
  const roster = new Roster();
  await scan(
    (last?: { id: string }) => readOutlinePage(sql, pk, last?.id ?? "", ROWS_AT_ONCE),
    (outline) => roster.setRecord(outline),
  );
  await scan(
    (last?: { id: string }) => readResultStatusPage(sql, pk, last?.id ?? "", ROWS_AT_ONCE),
    (result) => roster.setResult(result),
  );
  for (const id of (await readExpect(sql, stored)) ?? []) roster.add(id);
  return roster;
}

/** Brings a roster up to date, and says whether that could be done. Only an owner's change removes or respells an id. */
async function catchUp(sql: Sql, stored: StoredHandle, { roster, version: from }: Kept): Promise<boolean> {
  const { pk, handle } = stored;
  const to = getVersion(stored);
  if (to.lastSeq < from.lastSeq || to.machineSeq < from.machineSeq || to.ownerChanges !== from.ownerChanges)
    return false;
  if (to.results - from.results > eventLimits.result / 2) return false;
  if (to.machineSeq > from.machineSeq)
    await scan(
      (last?: { seq: number }) => readChangedOutlines(sql, pk, last?.seq ?? from.machineSeq, ROWS_AT_ONCE),
      (outline) => roster.setRecord(outline),
    );
  for (let seq = from.lastSeq; to.results > from.results && seq < to.lastSeq; seq += EVENTS_AT_ONCE) {
    const ids = await readResultIds(sql, pk, seq, seq + EVENTS_AT_ONCE);
    for (let at = 0; at < ids.length; at += ROWS_AT_ONCE) {
      const keys = ids.slice(at, at + ROWS_AT_ONCE).map((id) => ({ handle_pk: pk, id }));
      for (const result of await findResults(sql, keys)) roster.setResult(result);
      await yieldToOthers();
    }
  }
  // A record whose machine was replaced can go with no event.
  const counts = countMachines(handle);
  const isWhole = roster.records === handle.machines.known && !roster.hasUntrackedStages;
  return isWhole && machineStates.every((state) => roster.counts[state] === counts[state]);
}

/** `use` has the roster to itself. Queries of one handle should take turns, or each reads a roster of its own. */
export async function withRoster<Result>(sql: Sql, stored: StoredHandle, use: (roster: Roster) => Promise<Result>) {
  const found = takeOut(stored.handle.id);
  const roster = found && (await catchUp(sql, stored, found)) ? found.roster : await readRoster(sql, stored);
  const result = await use(roster);
  keep(stored, roster);
  return result;
}
