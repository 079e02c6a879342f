// Reads a handle's machines: a page of them, one's output, or all at a glance.
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { endedBadly } from "../../handles/handle.js";
import { countMachines, wasEndedByLoss } from "../../handles/machines.js";
import { decideVerdict } from "../../handles/verdict.js";
import { FailureSurvey, StageSurvey } from "../../machines/fleet.js";
import { hasResult } from "../../machines/machine.js";
import { keepLastBytes, readAfter } from "../../machines/output.js";
import { machineStates, type MachineState } from "../../machines/vocabulary.js";
import { problem, ProblemError } from "../../problems/problem.js";
import type { Sql } from "../../store/database.js";
import { readSpelling } from "../../store/tables/expected.js";
import type { StoredHandle } from "../../store/tables/handles.js";
import { listMachineIds, readMachinePage } from "../../store/tables/machines.js";
import { readFailurePage } from "../../store/tables/signals.js";
import { quote } from "../../text/sanitize.js";
import { findCurrent, requireCurrent, toHandleKey, type HandleRef } from "../current.js";
import { hasLiveOutput, readLiveOutput, readMachines, readSignalLogs } from "../machine-views.js";
import { readReason } from "../reports.js";

const SURVEYED_AT_ONCE = 500;
const AT_FAULT_SHOWN = 5;
const LAST_LINES = 20;
const LAST_LINES_BYTES = 4096;

/** Gives the one machine that has this id in any spelling. Gives undefined for an id that can be no machine's. */
async function findMachine(sql: Sql, stored: StoredHandle, givenId: string, nowMs: number) {
  const spelled = (await readSpelling(sql, stored, [givenId]))(givenId);
  const [found] = await readMachines(sql, stored, [spelled ?? givenId], nowMs);
  return spelled === undefined && found?.view.state === "missing" ? undefined : found;
}

export interface MachineFilter {
  readonly id?: string;
  /** With none, all. */
  readonly states: readonly MachineState[];
  readonly afterId?: string;
  readonly limit: number;
}

export async function listMachines(sql: Sql, { ref, filter }: { ref: HandleRef; filter: MachineFilter }) {
  const { stored, nowMs } = await requireCurrent(sql, ref);
  const { id, afterId = "", limit } = filter;
  const counts = countMachines(stored.handle);
  const states = machineStates.filter(
    (state) => counts[state] > 0 && (filter.states.length === 0 || filter.states.includes(state)),
  );
  if (id !== undefined) {
    const found = await findMachine(sql, stored, id, nowMs);
    return found !== undefined && states.includes(found.view.state) ? [found.view] : [];
  }
  const ids = states.length === 0 ? [] : await listMachineIds(sql, stored.pk, states, afterId, limit);
  return (await readMachines(sql, stored, ids, nowMs)).map(({ view }) => view);
}

/** Gives undefined if there is no such handle. `version` rises with every event, change of a machine and piece of output. */
export async function readMachineLog(sql: Sql, { ref, id, after }: { ref: HandleRef; id: string; after: number }) {
  const { stored, nowMs } = await findCurrent(sql, toHandleKey(ref));
  if (stored === undefined) return undefined;
  const found = await findMachine(sql, stored, id, nowMs);
  if (found === undefined) {
    const detail = `The id ${quote(id)} is not one that this handle expects.`;
    throw new ProblemError(problem("unexpected_id", detail, { hint: "GET the handle's machines for their ids." }));
  }
  const { view, machine } = found;
  const logs = hasResult(view) && !hasLiveOutput(machine) ? await readSignalLogs(sql, stored, [view.id]) : undefined;
  const text = logs?.get(view.id);
  const position = Buffer.byteLength(text ?? "");
  const log =
    text === undefined
      ? await readLiveOutput(sql, stored, machine, after, nowMs)
      : readAfter([{ text, position }], position, after);
  const { handle, lastSeq } = stored;
  return { log: { ...log, state: view.state }, handleId: handle.id, version: lastSeq + handle.machines.seq };
}

/** Passes each row of a handle to `add`, a page at a time. */
async function scan<Found extends { id: string }>(
  read: (afterId: string) => Promise<Found[]>,
  add: (found: Found) => void,
) {
  for (let page = await read(""); ; page = await read(page.at(-1)?.id ?? "")) {
    for (const found of page) add(found);
    if (page.length < SURVEYED_AT_ONCE) return;
    await yieldToOthers();
  }
}

const takeLastLines = (text: string) =>
  keepLastBytes(text, LAST_LINES_BYTES)
    .split(/(?<=\n)/)
    .slice(-LAST_LINES)
    .join("");

/** A failure's own log comes first, since the wrapper has chosen it to hold the cause. */
async function readAtFault(sql: Sql, stored: StoredHandle, ids: string[], withLogs: boolean, nowMs: number) {
  const found = await readMachines(sql, stored, ids, nowMs);
  if (!withLogs) return found.map(({ view }) => view);
  const logs = await readSignalLogs(sql, stored, ids);
  const shown = [];
  for (const { view, machine } of found) {
    const own = hasResult(view) || !hasLiveOutput(machine) ? logs.get(view.id) : undefined;
    const text = own || (await readLiveOutput(sql, stored, machine, 0, nowMs)).text;
    shown.push({ ...view, log: takeLastLines(text) });
  }
  return shown;
}

export async function readFleet(sql: Sql, { ref, withLogs }: { ref: HandleRef; withLogs: boolean }) {
  const { stored, nowMs } = await requireCurrent(sql, ref);
  const { pk, handle } = stored;
  const [stageSurvey, failureSurvey] = [new StageSurvey(nowMs), new FailureSurvey()];
  await scan(
    async (afterId) => (await readMachinePage(sql, pk, afterId, SURVEYED_AT_ONCE)).map(({ machine }) => machine),
    (machine) => stageSurvey.add(machine),
  );
  await scan(
    (afterId) => readFailurePage(sql, pk, afterId, SURVEYED_AT_ONCE),
    (failure) => failureSurvey.add(failure),
  );
  const { stages, hasOtherStages, stragglers, stragglerCount, unfinished } = stageSurvey.summarize();
  const failures = failureSurvey.summarize();
  const stragglerIds = stragglers.map(({ id }) => id);

  // One failed machine for each cause comes before the second of any. Those still booting are to blame only for a
  // deadline that has passed.
  const failedIds = [...failures.flatMap(({ ids }) => ids.slice(0, 1)), ...failures.flatMap(({ ids }) => ids.slice(1))];
  const ranOutOfTime = handle.state === "timed_out" && !wasEndedByLoss(handle);
  const unfinishedIds = unfinished.filter(({ isLost }) => isLost || ranOutOfTime).map(({ id }) => id);
  const atFaultIds = handle.state === "timed_out" ? [...unfinishedIds, ...failedIds] : [...failedIds, ...unfinishedIds];
  return {
    handle,
    reason: await readReason(sql, stored, nowMs),
    nowMs,
    lastSeq: stored.lastSeq,
    glance: {
      machines: countMachines(handle),
      stages,
      other_stages: hasOtherStages,
      stragglers: (await readMachines(sql, stored, stragglerIds, nowMs)).map(({ view }, index) => ({
        ...view,
        usual_seconds: stragglers[index]?.usualSeconds ?? null,
      })),
      straggler_count: stragglerCount,
      failures,
      other_failures: failures.reduce((left, { count }) => left - count, handle.tally.failures),
      at_fault: endedBadly(decideVerdict(handle, "").verdict)
        ? await readAtFault(sql, stored, atFaultIds.slice(0, AT_FAULT_SHOWN), withLogs, nowMs)
        : [],
    },
  };
}
