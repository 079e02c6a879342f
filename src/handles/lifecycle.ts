// What an owner can do to a handle. Each step is judged afterwards, so none of these looks at the count to settle it.
import { noMachines } from "../machines/machine.js";
import { invalidFields, problem, ProblemError } from "../problems/problem.js";
import { maskSecrets, oneLine } from "../text/sanitize.js";
import { formatTime } from "../text/time.js";
import { computeDeadlineMs, postpone } from "./clock.js";
import { discountMember, removeRecord } from "./counting/tally.js";
import type { Step } from "./events.js";
import {
  emptyTally,
  endedBadly,
  getRequiredCount,
  type Handle,
  type Settings,
  type SignalRecord,
  type State,
} from "./handle.js";
import { judge, settle } from "./judge.js";
import { countReceived, countStale, isShort, resize } from "./replacement/checkpoint.js";
import { describeValues } from "./settings/changes.js";

/** A pending state whose clock runs from `startedMs`, or is held if that is null. */
function toPendingState(startedMs: number | null) {
  const clock = { startedMs, timeoutFromMs: startedMs, idleFromMs: startedMs, deadlineMs: null };
  return { ...clock, state: "pending", settledMs: null, headline: null } as const;
}

/** Gives the time at which a fresh clock starts by itself, or null if it is to be held. */
export const getOwnStartMs = (settings: Settings, nowMs: number) => (settings.start === "now" ? nowMs : null);

export function create(identity: Pick<Handle, "id" | "project" | "name">, settings: Settings, nowMs: number): Step {
  const facts = {
    generation: 1,
    settings,
    tally: emptyTally,
    machines: noMachines,
    createdMs: nowMs,
    touchedMs: nowMs,
  };
  const handle = { ...identity, ...facts, ...toPendingState(getOwnStartMs(settings, nowMs)) };
  return { handle, group: "life", entry: { type: "created" } };
}

/** Late results count from here on, and a malformed signal that failed the last round does not fail this one. */
export function reopen(handle: Handle, startedMs: number | null): Handle {
  const tally = { ...handle.tally, late: 0, lastLateMs: undefined, malformed: undefined };
  return { ...handle, ...toPendingState(startedMs), tally };
}

/** Starts a held clock, or reopens a handle that ended badly. Null when there is nothing to do. */
export function start(before: Handle, nowMs: number): Step | null {
  const pending = before.state === "pending";
  if (pending ? before.startedMs !== null : before.state === "succeeded") return null;
  const handle = { ...(pending ? { ...before, ...toPendingState(nowMs) } : reopen(before, nowMs)), touchedMs: nowMs };
  return toStartStep(handle, !pending);
}

/** A held clock starts when the handle's settings no longer ask for a manual start. */
export const startIfUnheld = (handle: Handle, nowMs: number) =>
  handle.state === "pending" && handle.settings.start === "now" ? start(handle, nowMs) : null;

export function toStartStep(handle: Handle, reopened: boolean): Step {
  return {
    handle,
    group: "life",
    entry: { type: "started", reopened, deadline: formatTime(computeDeadlineMs(handle)) },
  };
}

/** Gives the state that a start would give a handle that ended badly. Silence runs anew then, so no machine is lost. */
export function foreseeReopening(handle: Handle, nowMs: number): State | null {
  const step = endedBadly(handle.state) ? start(handle, nowMs) : null;
  return step && judge(step.handle, nowMs).state;
}

/** For a call that must not act on a round that is over. */
export function requirePending({ name, state, settledMs }: Handle, hint: string): void {
  if (settledMs === null) return;
  const end = state === "cancelled" ? "was cancelled" : state.replace("_", " ");
  const detail = `The handle ${name} has settled already: it ${end} at ${formatTime(settledMs)}.`;
  throw new ProblemError(problem("handle_settled", detail, { hint }));
}

/** Extensions add up, and a deadline must stay a time that can be written. */
const FURTHEST_DEADLINE_MS = 365 * 86_400_000;

/** Moves the deadline for this round, and changes no setting. */
export function extend(before: Handle, seconds: number, nowMs: number): Step {
  const fix =
    before.state === "succeeded" ? "It needs no more time." : "Start it again to reopen it with a fresh clock.";
  requirePending(before, fix);
  const handle = { ...postpone(before, seconds), touchedMs: nowMs };
  const deadlineMs = computeDeadlineMs(handle);
  if (deadlineMs === null)
    throw new ProblemError(problem("not_started", `The clock of ${handle.name} is held, so it has no deadline yet.`));
  if (deadlineMs - nowMs > FURTHEST_DEADLINE_MS)
    throw invalidFields(["by"], "The deadline would be more than 365 days away.", "Extend it when it is nearer.");
  return { handle, group: "life", entry: { type: "extended", by: seconds, deadline: formatTime(deadlineMs) } };
}

/** The reason with which a pending handle is cancelled when it is deleted. */
export const DELETED = "the handle was deleted";
export const DELETED_REASON = `Cancelled: ${DELETED}`;

export function cancel(handle: Handle, reason: string | null, nowMs: number): Handle {
  if (handle.state !== "pending") return handle;
  const progress = `${countReceived(handle.tally)} of ${getRequiredCount(handle.settings)} received`;
  const headline = reason === null ? `Cancelled with ${progress}` : `Cancelled: ${oneLine(maskSecrets(reason), 500)}`;
  return { ...settle(handle, "cancelled", nowMs), headline };
}

export function reset(before: Handle, keepsTokens: boolean, nowMs: number): Step {
  const { boundTokens, plans } = before.tally;
  const handle = {
    ...before,
    ...toPendingState(getOwnStartMs(before.settings, nowMs)),
    generation: before.generation + 1,
    // A group gets its new token in the middle of an apply, so the plans are not over.
    tally: { ...emptyTally, boundTokens: keepsTokens ? boundTokens : 0, resetMs: nowMs, plans },
    machines: { ...noMachines, seq: before.machines.seq },
    touchedMs: nowMs,
  };
  return { handle, group: "life", entry: { type: "reset" } };
}

export function reopenIfShort(handle: Handle, nowMs: number): Handle {
  return handle.state === "succeeded" && isShort(handle)
    ? reopen(handle, getOwnStartMs(handle.settings, nowMs))
    : handle;
}

/**
 * Takes an id's record away. It lowers the count if the machine was still a member: if it is being replaced, or if the
 * handle has stale successes. Just after the count was lowered, the id is instead taken for one of those that left.
 */
export function forget(
  before: Handle,
  id: string,
  record: SignalRecord | undefined,
  nowMs: number,
  isReplaced = false,
): Step {
  const isMember = isReplaced || countStale(before.tally) > 0;
  const tally = isMember ? discountMember(before.tally, record) : before.tally;
  const rest = { ...removeRecord({ ...before, tally }, id, record), touchedMs: nowMs };
  const handle = record === undefined ? rest : reopenIfShort(rest, nowMs);
  return { handle, group: "life", entry: { type: "forgotten", id, reopened: handle.state !== before.state } };
}

/** `changed` holds the API's names of the settings that differ. */
export function update(
  before: Handle,
  settings: Settings,
  changed: string[],
  nowMs: number,
  keepsSuccesses = false,
): Step {
  const tally = { ...before.tally, checkpoint: resize(before, settings, keepsSuccesses, nowMs) };
  let handle: Handle = { ...before, settings, tally, touchedMs: nowMs };
  if (handle.state === "pending" && handle.startedMs !== null) {
    if (changed.includes("timeout")) handle = { ...handle, timeoutFromMs: nowMs };
    if (changed.includes("idle_timeout")) handle = { ...handle, idleFromMs: nowMs };
  }
  if (changed.includes("count") || changed.includes("expect")) handle = reopenIfShort(handle, nowMs);
  return {
    handle,
    group: "life",
    entry: {
      type: "updated",
      settings: changed,
      values: describeValues(settings, changed),
      reopened: handle.state !== before.state,
    },
  };
}
