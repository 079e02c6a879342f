// A fleet at a glance. Each class is given all of a handle's machines, a page at a time, and keeps little of each.
import { oneLine } from "../text/sanitize.js";
import { getStageName, getStageStartMs, hasResult, type Machine } from "./machine.js";
import { getKnownUntilMs, toSeconds, type MachineResult } from "./view.js";

/** A script may put a counter into its stages, so that hardly two are alike. */
const STAGES_TRACKED = 2000;
const STAGES_SHOWN = 50;
const STRAGGLERS_SHOWN = 10;
/** A straggler has been in its stage for twice the usual time, and for this much more. */
const STRAGGLER_MARGIN_SECONDS = 10;
const CAUSES_SHOWN = 20;
const IDS_OF_CAUSE = 5;
const CAUSE_CHARACTERS = 200;

interface StageTimes {
  /** The seconds of each machine that is past it. */
  readonly finished: number[];
  /** When each of its machines came to it, in seconds from that machine's first contact, added up. */
  startSum: number;
  current: number;
  failed: number;
  slowest: { readonly seconds: number; readonly id: string };
}

/** A machine that has no result. */
interface Unfinished {
  readonly id: string;
  readonly isLost: boolean;
  readonly stage: string | null;
  readonly seconds: number;
}

function findMedian(values: readonly number[]): number | null {
  const sorted = Float64Array.from(values).sort();
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? null : Math.round(((low + high) / 2) * 1000) / 1000;
}

const countMachines = ({ finished, current, failed }: StageTimes) => finished.length + current + failed;

export class StageSurvey {
  readonly #stages = new Map<string, StageTimes>();
  readonly #unfinished: Unfinished[] = [];
  #hasUntracked = false;

  constructor(private readonly nowMs: number) {}

  add(machine: Machine): void {
    const { id, state, stages, firstSeenMs } = machine;
    const untilMs = getKnownUntilMs(machine, this.nowMs);
    const last = getStageName(machine);
    // A stage that a machine goes through twice, as around a reboot, counts once with both times.
    const visits = new Map<string, { atMs: number; ms: number }>();
    for (const [name, atMs, endMs = untilMs] of stages) {
      const before = visits.get(name) ?? { atMs, ms: 0 };
      visits.set(name, { atMs: before.atMs, ms: before.ms + Math.max(0, endMs - atMs) });
    }
    for (const [name, { atMs, ms }] of visits) {
      const times = this.#track(name);
      if (times === undefined) continue;
      const seconds = ms / 1000;
      times.startSum += toSeconds(firstSeenMs, atMs);
      if (name !== last || state === "succeeded") times.finished.push(seconds);
      else times[state === "failed" ? "failed" : "current"]++;
      if (seconds > times.slowest.seconds) times.slowest = { seconds, id };
    }
    const seconds = toSeconds(getStageStartMs(machine), untilMs);
    if (!hasResult(machine)) this.#unfinished.push({ id, isLost: state === "lost", stage: last, seconds });
  }

  #track(name: string): StageTimes | undefined {
    if (!this.#stages.has(name) && this.#stages.size < STAGES_TRACKED)
      this.#stages.set(name, { finished: [], startSum: 0, current: 0, failed: 0, slowest: { seconds: -1, id: "" } });
    this.#hasUntracked ||= !this.#stages.has(name);
    return this.#stages.get(name);
  }

  summarize() {
    const usual = new Map([...this.#stages].map(([name, { finished }]) => [name, findMedian(finished)]));
    const stages = [...this.#stages]
      .sort(([, a], [, b]) => countMachines(b) - countMachines(a) || b.slowest.seconds - a.slowest.seconds)
      .slice(0, STAGES_SHOWN)
      .map(([name]) => name);
    const shown = [...this.#stages]
      .filter(([name]) => stages.includes(name))
      .sort(([, a], [, b]) => a.startSum / countMachines(a) - b.startSum / countMachines(b));

    const longestFirst = this.#unfinished
      .map((each) => ({ ...each, usualSeconds: each.stage === null ? null : (usual.get(each.stage) ?? null) }))
      .sort((a, b) => Number(b.isLost) - Number(a.isLost) || b.seconds - a.seconds);
    const stragglers = longestFirst.filter(
      ({ isLost, seconds, usualSeconds }) =>
        isLost || (usualSeconds !== null && seconds > 2 * usualSeconds + STRAGGLER_MARGIN_SECONDS),
    );
    return {
      stages: shown.map(([name, { finished, current, failed, slowest }]) => ({
        name,
        finished: finished.length,
        current,
        failed,
        usual_seconds: usual.get(name) ?? null,
        slowest_seconds: slowest.seconds,
        slowest_id: slowest.id,
      })),
      hasOtherStages: this.#hasUntracked || this.#stages.size > shown.length,
      stragglers: stragglers.slice(0, STRAGGLERS_SHOWN),
      stragglerCount: stragglers.length,
      /** The machines with no result: the lost, and then those that have been in their stage for longest. */
      unfinished: longestFirst.slice(0, STRAGGLERS_SHOWN),
    };
  }
}

/** What differs between machines that failed alike. */
const PARTICULARS: readonly (readonly [RegExp, string])[] = [
  [/\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?/g, "{time}"],
  [/\b\d{1,3}(?:\.\d{1,3}){3}\b/g, "{address}"],
  [/^Signal \d+ received$/, "No reason was given"],
];

/** An id such as "1" or "a" could stand in a reason by chance. */
const isTelling = (id: string) => id.length > 2 && !/^\d+$/.test(id);

function findCause({ id, reason }: MachineResult): string {
  const line = oneLine(reason, CAUSE_CHARACTERS + 100);
  const isWhole = (at: number) => !/\w/.test((line[at - 1] ?? "") + (line[at + id.length] ?? ""));
  const general = isTelling(id) ? line.replaceAll(id, (_, at: number) => (isWhole(at) ? "{id}" : id)) : line;
  return oneLine(
    PARTICULARS.reduce((text, [pattern, word]) => text.replace(pattern, word), general),
    CAUSE_CHARACTERS,
  );
}

export class FailureSurvey {
  readonly #causes = new Map<string, { cause: string; count: number; ids: string[] }>();

  add(failure: MachineResult): void {
    const cause = findCause(failure);
    const group = this.#causes.get(cause) ?? { cause, count: 0, ids: [] };
    this.#causes.set(cause, group);
    if (group.count++ < IDS_OF_CAUSE) group.ids.push(failure.id);
  }

  /** Gives the commonest causes. */
  summarize() {
    return [...this.#causes.values()].sort((a, b) => b.count - a.count).slice(0, CAUSES_SHOWN);
  }
}
