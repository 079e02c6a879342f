// Reads what takes all of a handle's machines: the fleet at a glance, a search among them, and when their results came.
import { countResults } from "../../handles/counting/tally.js";
import { foreseeReopening } from "../../handles/lifecycle.js";
import { countMachines, countUnnamed } from "../../handles/machines.js";
import { listAtFault } from "../../handles/reports/verdict.js";
import { groupByEnding } from "../../machines/fleet/causes.js";
import type { Roster } from "../../machines/fleet/roster.js";
import { findMatchingIds, findSimilarIds, type MachineFilter } from "../../machines/fleet/search.js";
import { UsualTimes } from "../../machines/fleet/slowness.js";
import { groupFailures, MACHINES_SHOWN, surveyStages } from "../../machines/fleet/survey.js";
import { hasResult } from "../../machines/machine.js";
import { keepLastBytes } from "../../machines/output.js";
import { isOperator } from "../../signals/signal.js";
import type { Sql } from "../../store/database.js";
import type { StoredHandle } from "../../store/tables/handles.js";
import { findLastRefusals, listRefusedIds } from "../../store/tables/machine-rejections.js";
import { countResultsByTime } from "../../store/tables/results.js";
import { formatTime } from "../../text/time.js";
import { requireCurrent, type HandleRef } from "../loaders/current-handle.js";
import { hasLiveOutput, readLiveOutput, readMachines, readSignalLogs } from "../loaders/machines.js";
import { readReason } from "../loaders/reports.js";
import { runSteps, withRoster } from "../loaders/rosters.js";

const LAST_LINES = 20;
const LAST_LINES_BYTES = 4096;

/** A handle with all of its machines, at one moment. */
interface Survey {
  readonly sql: Sql;
  readonly stored: StoredHandle;
  readonly nowMs: number;
  readonly roster: Roster;
  readonly usual: UsualTimes;
}

async function survey<Result>(sql: Sql, ref: HandleRef, use: (survey: Survey) => Promise<Result>) {
  const { stored, nowMs } = await requireCurrent(sql, ref);
  return withRoster(sql, stored, async (roster) =>
    use({ sql, stored, nowMs, roster, usual: await runSteps(UsualTimes.measure(roster, nowMs)) }),
  );
}

async function readViews({ sql, stored, nowMs }: Survey, ids: readonly string[]) {
  return (await readMachines(sql, stored, ids, nowMs)).map(({ view }) => view);
}

/** Gives these machines with all that a row of a list tells. */
async function readRows({ sql, stored, nowMs, roster, usual }: Survey, ids: readonly string[]) {
  const refusals = await findLastRefusals(sql, stored, ids);
  return (await readMachines(sql, stored, ids, nowMs)).map(({ view, result }) => {
    const member = roster.get(view.id);
    return {
      ...view,
      late: result?.isLate ?? false,
      by_hand: result !== undefined && isOperator(result.source),
      slow: member === undefined ? null : usual.findSlowness(member),
      refusal: refusals.get(view.id) ?? null,
    };
  });
}

const takeLastLines = (text: string) =>
  keepLastBytes(text, LAST_LINES_BYTES)
    .split(/(?<=\n)/)
    .slice(-LAST_LINES)
    .join("");

/** A failure's own log comes first, since the wrapper has chosen it to hold the cause. */
async function readLastLines({ sql, stored, nowMs }: Survey, ids: readonly string[]) {
  const logs = await readSignalLogs(sql, stored, ids);
  const lines = new Map<string, string>();
  for (const { view, machine } of await readMachines(sql, stored, ids, nowMs)) {
    const own = hasResult(view) || !hasLiveOutput(machine) ? logs.get(view.id) : undefined;
    const text = own || (await readLiveOutput(sql, stored, machine, 0, nowMs, LAST_LINES_BYTES)).text;
    lines.set(view.id, takeLastLines(text));
  }
  return lines;
}

/** A machine whose requests were refused is missing for a reason that can be told, so it comes first. */
async function listFirstMissing({ sql, stored, roster, usual }: Survey): Promise<string[]> {
  if (roster.counts.missing === 0) return [];
  const refused = await listRefusedIds(sql, stored, Infinity);
  const missing = await runSteps(findMatchingIds(roster, usual, { states: ["missing"] }));
  const first = [...refused.filter((id) => roster.get(id)?.state === "missing"), ...missing.slice(0, MACHINES_SHOWN)];
  return [...new Set(first)].slice(0, MACHINES_SHOWN);
}

/** Finds where the machines are, why they have failed, and which of them are to blame for a bad end. */
async function findTrouble({ stored, roster, usual }: Survey) {
  const found = await runSteps(surveyStages(roster, usual));
  const failures = await runSteps(groupFailures(roster));
  return { found, failures, atFaultIds: listAtFault(stored.handle, failures, found) };
}

/** Gives the machines that are to blame for a bad end, without the rest of the fleet. */
export function readAtFault(sql: Sql, { ref, withLogs }: { ref: HandleRef; withLogs: boolean }) {
  return survey(sql, ref, async (fleet) => {
    const { atFaultIds } = await findTrouble(fleet);
    const lines = await readLastLines(fleet, withLogs ? atFaultIds : []);
    const machines = (await readViews(fleet, atFaultIds)).map((view) => ({ ...view, log: lines.get(view.id) }));
    return { generation: fleet.stored.handle.generation, machines };
  });
}

export interface FleetInput {
  readonly ref: HandleRef;
  /** Whose last lines to give. With "all", also those of the unfinished and of each cause's first machines. */
  readonly logs: "none" | "atFault" | "all";
}

export function readFleet(sql: Sql, { ref, logs }: FleetInput) {
  return survey(sql, ref, async (fleet) => {
    const { stored, nowMs } = fleet;
    const { handle, lastSeq } = stored;
    const { found, failures, atFaultIds } = await findTrouble(fleet);
    const otherIds = logs === "all" ? [...found.unfinishedIds, ...failures.flatMap(({ ids }) => ids)] : [];
    const lines = await readLastLines(fleet, logs === "none" ? [] : [...new Set([...atFaultIds, ...otherIds])]);
    const getLog = (id: string, isWanted = logs === "all") => (isWanted ? { log: lines.get(id) } : {});
    const stragglers = await readViews(
      fleet,
      found.stragglers.map(({ id }) => id),
    );
    const glance = {
      machines: countMachines(handle),
      expected: handle.settings.expected,
      unnamed: countUnnamed(handle),
      reopens_as: foreseeReopening(handle, nowMs),
      stages: found.stages,
      other_stages: found.hasOtherStages,
      stragglers: stragglers.map((view, at) => ({
        ...view,
        usual_seconds: found.stragglers[at]?.usualSeconds ?? null,
      })),
      straggler_count: found.stragglerCount,
      slow_count: found.slowCount,
      unfinished: (await readRows(fleet, found.unfinishedIds)).map((row) => ({ ...row, ...getLog(row.id) })),
      missing: await readRows(fleet, await listFirstMissing(fleet)),
      failures: failures.map((group) =>
        logs === "all" ? { ...group, endings: groupByEnding(group.ids, lines) } : group,
      ),
      other_failures: failures.reduce((left, { count }) => left - count, handle.tally.failures),
      at_fault: (await readViews(fleet, atFaultIds)).map((view) => ({ ...view, ...getLog(view.id, logs !== "none") })),
    };
    return { handle, reason: await readReason(sql, stored, nowMs), nowMs, lastSeq, glance };
  });
}

export interface SearchInput {
  readonly ref: HandleRef;
  readonly filter: MachineFilter;
}

export function searchMachines(
  sql: Sql,
  { ref, filter, offset, limit }: SearchInput & { offset: number; limit: number },
) {
  return survey(sql, ref, async (fleet) => {
    const { nowMs, roster, usual } = fleet;
    const ids = await runSteps(findMatchingIds(roster, usual, filter));
    return {
      now: formatTime(nowMs),
      total: ids.length,
      items: await readRows(fleet, ids.slice(offset, offset + limit)),
      similar: filter.search && ids.length === 0 ? await runSteps(findSimilarIds(roster, filter.search)) : [],
    };
  });
}

export function searchMachineIds(sql: Sql, { ref, filter }: SearchInput) {
  return survey(sql, ref, ({ roster, usual }) => runSteps(findMatchingIds(roster, usual, filter)));
}

const POINTS = { all: 100, outsideWait: 10 };

/** Gives how many of the stored results had come by each of some moments. */
export async function readArrivals(sql: Sql, { ref }: { ref: HandleRef }) {
  const { stored } = await requireCurrent(sql, ref);
  const { pk, handle } = stored;
  const total = countResults(handle.tally);
  // Results from before the start or after the end have points of their own, since they may be days away.
  const [startMs, endMs] = [handle.startedMs ?? 0, (handle.settledMs ?? Number.MAX_SAFE_INTEGER - 1) + 1];
  const spans = [
    { fromMs: 0, toMs: Math.min(startMs, endMs), points: POINTS.outsideWait },
    { fromMs: startMs, toMs: endMs, points: POINTS.all - 2 * POINTS.outsideWait },
    { fromMs: endMs, toMs: Number.MAX_SAFE_INTEGER, points: POINTS.outsideWait },
  ];
  const counts = await countResultsByTime(sql, pk, total <= POINTS.all ? undefined : spans);
  let [successes, failures] = [0, 0];
  return counts.map((count) => ({
    at: formatTime(count.last_ms),
    successes: (successes += count.results - count.failures),
    failures: (failures += count.failures),
  }));
}
