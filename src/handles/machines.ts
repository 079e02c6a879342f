// What a handle's machines mean for the handle: their counts, when their silence is due, and what its reason says of them.
import { getStageName, getStageStartMs, type Machine } from "../machines/machine.js";
import { isAlive, type ListeningGap, type SilenceRules } from "../machines/silence.js";
import type { MachineState } from "../machines/vocabulary.js";
import { oneLine, shortenId } from "../text/sanitize.js";
import { formatSpan, formatTime } from "../text/time.js";
import { spokenId } from "../text/wording.js";
import { countMissing } from "./counting/tally.js";
import type { Step } from "./events.js";
import { getRequiredCount, type Handle } from "./handle.js";
import type { Outage } from "./outages.js";
import { countReceived } from "./replacement/checkpoint.js";

export function countMachines(handle: Handle): Record<MachineState, number> {
  const { tally, machines, settings } = handle;
  const { booting, lost } = machines;
  const missing = settings.expected === null ? 0 : countMissing(handle) - booting - lost;
  return { missing, booting, lost, succeeded: tally.received, failed: tally.failures };
}

/** Counts the machines that the count needs and that have no id yet, as is so without `expect` until one is heard. */
export function countUnnamed({ settings, tally, machines }: Handle): number {
  // A failure that is tolerated leaves its place for another machine to fill.
  const failures = tally.failures > settings.maxFailures ? tally.failures : 0;
  const heard = countReceived(tally) + failures + machines.booting + machines.lost;
  return settings.expected === null ? Math.max(0, getRequiredCount(settings) - heard) : 0;
}

export const getSilenceRules = ({ settings, machines }: Handle): SilenceRules => ({
  lostAfterSeconds: settings.lostAfterSeconds,
  openedMs: machines.openedMs,
});

export const toListeningGap = ({ cause, fromMs, toMs }: Outage): ListeningGap => ({
  fromMs,
  toMs,
  isOutage: cause !== "slow",
});

/** Whether a machine may have been lost by now. */
export const isSilenceDue = ({ machines }: Handle, nowMs: number) => (machines.dueMs ?? Infinity) <= nowMs;

/** Whether `lost_after` ended the wait, which it does before the deadline. */
export function wasEndedByLoss({ state, settledMs, deadlineMs }: Handle): boolean {
  return state === "timed_out" && (settledMs ?? 0) < (deadlineMs ?? 0);
}

export function describeLoss(machine: Machine): Step["entry"] {
  return { type: "lost", id: machine.id, stage: getStageName(machine), last_seen_at: formatTime(machine.lastSeenMs) };
}

/** The machines that a reason line names: the lost, and those that beat and have been in their stage for longest. */
export interface NamedMachines {
  readonly lost: readonly Machine[];
  readonly watched: readonly Machine[];
}

const describeId = ({ id }: Machine) => spokenId(shortenId(id, 40));

function describeStage(machine: Machine): string {
  const stage = getStageName(machine);
  return stage === null ? "with no stage" : `in "${oneLine(stage, 80)}"`;
}

function describeLost(machine: Machine): string {
  const { lastSeenMs, lostMs } = machine;
  const atMs = lostMs ?? lastSeenMs;
  const at = formatTime(atMs).replace(/\.\d+/, "");
  return `${describeId(machine)} was lost at ${at}, last heard ${formatSpan(atMs - lastSeenMs)} earlier ${describeStage(machine)}`;
}

/** Gives the parts of a reason line that tell the hung from the dead, as they stand at `atMs`. */
export function describeMachines({ state, machines }: Handle, { lost, watched }: NamedMachines, atMs: number) {
  const [is, hasBeen] = state === "pending" ? ["is", "has been"] : ["was", "had been"];
  const describeWatched = (machine: Machine) =>
    isAlive(machine, atMs)
      ? `${describeId(machine)} ${is} alive, ${describeStage(machine)} for ${formatSpan(atMs - getStageStartMs(machine))}`
      : `${describeId(machine)} ${hasBeen} silent for ${formatSpan(atMs - machine.lastSeenMs)}, ${describeStage(machine)}`;
  const more = (count: number, word: string) => (count > 0 ? [`${count} more ${word}`] : []);
  return [
    ...lost.map(describeLost),
    ...more(machines.lost - lost.length, "lost"),
    ...watched.map(describeWatched),
    ...more(machines.watched - watched.length, "booting"),
  ];
}
