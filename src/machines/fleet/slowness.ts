// When a machine is slow in a stage: it has taken twice the usual time, and ten seconds more. The usual time is the
// median of the other machines that are past the stage, so that even one of two can be slow.
import { findMedians, type Medians } from "./median.js";
import { forEachVisit, type Member, type Roster, type Steps } from "./roster.js";

const MARGIN_MS = 10_000;
/**
 * The first to finish are the fastest, and may have had nothing to do. So their time is not the usual one while those
 * that overrun it without finishing are more than this many to each of them.
 */
const MOST_OVERRUNNING_TO_ONE = 3;

/** The times of the machines that are past one stage. */
type FinishedTimes = Medians & { readonly count: number };

/** These do not depend on the present time, so requests share them until the roster changes. */
const measured = new WeakMap<Roster, { revision: number; times: FinishedTimes[] }>();

function* measureFinished(roster: Roster): Steps<FinishedTimes[]> {
  const known = measured.get(roster);
  if (known?.revision === roster.revision) return known.times;
  const lists = roster.stageNames.map((): number[] => []);
  const note = (stageNumber: number, ms: number, isPast: boolean) => isPast && lists[stageNumber]?.push(ms);
  yield* roster.forEach((member) => forEachVisit(member, 0, note));
  const times = [];
  for (const list of lists) {
    times.push({ count: list.length, ...findMedians(list) });
    yield;
  }
  measured.set(roster, { revision: roster.revision, times });
  return times;
}

const overruns = (ms: number, usualMs: number | null) => usualMs !== null && ms > 2 * usualMs + MARGIN_MS;

export interface Slowness {
  readonly stage: string;
  readonly seconds: number;
  readonly usual_seconds: number;
}

/** A fleet's usual times at one moment. */
export class UsualTimes {
  private constructor(
    private readonly stageNames: readonly string[],
    /** By the stages' numbers. */
    readonly finished: readonly FinishedTimes[],
    private readonly overrunning: readonly number[],
    readonly nowMs: number,
  ) {}

  static *measure(roster: Roster, nowMs: number): Steps<UsualTimes> {
    const finished = yield* measureFinished(roster);
    const overrunning = finished.map(() => 0);
    function note(stageNumber: number, ms: number, isPast: boolean): void {
      if (!isPast && overruns(ms, finished[stageNumber]?.medianMs ?? null))
        overrunning[stageNumber] = (overrunning[stageNumber] ?? 0) + 1;
    }
    yield* roster.forEach((member) => member.state !== "succeeded" && forEachVisit(member, nowMs, note));
    return new UsualTimes(roster.stageNames, finished, overrunning, nowMs);
  }

  /** Gives the usual time if a visit is slow by it, and otherwise null. */
  judge(stageNumber: number, ms: number, isPast: boolean): number | null {
    const times = this.finished[stageNumber];
    if (times === undefined || (this.overrunning[stageNumber] ?? 0) > MOST_OVERRUNNING_TO_ONE * times.count)
      return null;
    const usualMs = isPast ? times.medianOfOthersMs : times.medianMs;
    return overruns(ms, usualMs) ? usualMs : null;
  }

  /** Gives the stage in which a machine is or was furthest behind, if it was slow in any. */
  findSlowness(member: Member): Slowness | null {
    let worst: Slowness | null = null;
    let worstMs = 0;
    forEachVisit(member, this.nowMs, (stageNumber, ms, isPast) => {
      const usualMs = this.judge(stageNumber, ms, isPast);
      if (usualMs === null || ms - usualMs <= worstMs) return;
      worstMs = ms - usualMs;
      worst = { stage: this.stageNames[stageNumber] ?? "", seconds: ms / 1000, usual_seconds: usualMs / 1000 };
    });
    return worst;
  }
}
