// A fleet at a glance: where its boots' time went, who holds the wait up, and which machines failed alike.
import { findMedians } from "./median.js";
import { forEachVisit, getStageAgeMs, type Member, type Roster, type Steps } from "./roster.js";
import type { UsualTimes } from "./slowness.js";

const STAGES_SHOWN = 50;
export const MACHINES_SHOWN = 10;
const CAUSES_SHOWN = 20;
const IDS_OF_CAUSE = 5;

interface StageTally {
  readonly number: number;
  /** When each of its machines came to it, from that machine's first contact. */
  readonly startsMs: number[];
  positionSum: number;
  current: number;
  lost: number;
  failed: number;
  slow: number;
  slowestMs: number;
  slowestId: string;
}

const toSeconds = (ms: number | null = null) => (ms === null ? null : ms / 1000);

/** Keeps the few machines that have been in their stage for longest, and counts all. */
class Longest {
  readonly members: Member[] = [];
  count = 0;

  constructor(private readonly nowMs: number) {}

  add(member: Member): void {
    this.count++;
    const ms = getStageAgeMs(member, this.nowMs);
    const at = this.members.findLastIndex((other) => getStageAgeMs(other, this.nowMs) >= ms) + 1;
    if (at < MACHINES_SHOWN) this.members.splice(at, 0, member);
    if (this.members.length > MACHINES_SHOWN) this.members.pop();
  }
}

/** The groups take turns to fill the places, so that a crowd in one does not hide the others. */
function takeSomeOfEach(groups: readonly Longest[]): Member[] {
  const byRank = groups.flatMap(({ members }) => members.map((member, rank) => ({ member, rank })));
  const taken = new Set(byRank.toSorted((a, b) => a.rank - b.rank).slice(0, MACHINES_SHOWN));
  return byRank.filter((each) => taken.has(each)).map(({ member }) => member);
}

/** Gives the stages that most machines came to, in the order of a boot. */
function* showStages(roster: Roster, usual: UsualTimes, tallies: readonly StageTally[]) {
  const commonest = new Set(
    tallies
      .toSorted((a, b) => b.startsMs.length - a.startsMs.length || b.slowestMs - a.slowestMs)
      .slice(0, STAGES_SHOWN),
  );
  const shown = [];
  for (const tally of tallies.filter((each) => commonest.has(each))) {
    const { number, startsMs, positionSum, current, lost, failed, slow, slowestMs, slowestId } = tally;
    const stage = {
      name: roster.stageNames[number] ?? "",
      finished: usual.finished[number]?.count ?? 0,
      current,
      lost,
      failed,
      slow,
      start_seconds: toSeconds(findMedians(startsMs).medianMs) ?? 0,
      usual_seconds: toSeconds(usual.finished[number]?.medianMs),
      slowest_seconds: slowestMs / 1000,
      slowest_id: slowestId,
    };
    shown.push({ stage, position: positionSum / startsMs.length });
    yield;
  }
  // Times alone would put a stage that only the fastest have reached ahead of those before it.
  shown.sort((a, b) => a.position - b.position || a.stage.start_seconds - b.stage.start_seconds);
  return shown.map(({ stage }) => stage);
}

export function* surveyStages(roster: Roster, usual: UsualTimes) {
  const { nowMs } = usual;
  const tallies: StageTally[] = [];
  const byNumber = new Array<StageTally | undefined>(roster.stageNames.length).fill(undefined);
  const [lost, slow, others] = [new Longest(nowMs), new Longest(nowMs), new Longest(nowMs)];
  let slowCount = 0;

  function track(number: number): StageTally {
    const counts = { positionSum: 0, current: 0, lost: 0, failed: 0, slow: 0 };
    const tally = { number, startsMs: [], ...counts, slowestMs: -1, slowestId: "" };
    tallies.push(tally);
    return (byNumber[number] = tally);
  }

  yield* roster.forEach((member) => {
    const { id, state } = member;
    let slowVisits = 0;
    let group = others;
    forEachVisit(member, nowMs, (stageNumber, ms, isPast, startMs, position) => {
      const tally = byNumber[stageNumber] ?? track(stageNumber);
      tally.startsMs.push(startMs);
      tally.positionSum += position;
      if (!isPast) tally[state === "failed" ? "failed" : "current"]++;
      if (!isPast && state === "lost") tally.lost++;
      if (ms > tally.slowestMs) [tally.slowestMs, tally.slowestId] = [ms, id];
      if (usual.judge(stageNumber, ms, isPast) === null) return;
      tally.slow++;
      slowVisits++;
      if (!isPast) group = slow;
    });
    if (slowVisits > 0) slowCount++;
    if (state === "lost") lost.add(member);
    else if (state === "booting") group.add(member);
  });

  const stages = yield* showStages(roster, usual, tallies);
  const stragglers = [...lost.members, ...slow.members].slice(0, MACHINES_SHOWN);
  const booting = [...slow.members, ...others.members].sort((a, b) => a.sinceMs - b.sinceMs);
  return {
    stages,
    hasOtherStages: roster.hasUntrackedStages || tallies.length > stages.length,
    /** The lost, and those that are slow in their present stage. */
    stragglers: stragglers.map(({ id, stageNumber }) => ({
      id,
      usualSeconds: toSeconds(usual.finished[stageNumber]?.medianMs),
    })),
    stragglerCount: lost.count + slow.count,
    slowCount,
    unfinishedIds: takeSomeOfEach([lost, slow, others]).map(({ id }) => id),
    /** In each, the one that has been in its stage for longest is first. */
    lostIds: lost.members.map(({ id }) => id),
    bootingIds: booting.map(({ id }) => id),
  };
}

export interface Failures {
  readonly cause: string;
  count: number;
  readonly ids: string[];
  readonly stage: string | null;
}

/** Gives the commonest causes. */
export function* groupFailures(roster: Roster): Steps<Failures[]> {
  if (roster.counts.failed === 0) return [];
  const groups = new Map<string, Failures>();
  yield* roster.forEach(({ id, cause, stage }) => {
    if (cause === null) return;
    const group = groups.get(cause) ?? { cause, count: 0, ids: [], stage };
    groups.set(cause, group);
    if (group.count++ < IDS_OF_CAUSE) group.ids.push(id);
  });
  return [...groups.values()].sort((a, b) => b.count - a.count).slice(0, CAUSES_SHOWN);
}
