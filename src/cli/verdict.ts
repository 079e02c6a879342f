import type { AwaitedHandle, WaitOutcome } from "../client/index.js";
import { isUnexpected } from "../client/wait.js";
import { oneLine } from "../text/sanitize.js";
import { spokenId } from "../text/wording.js";
import { exitCodes } from "./errors.js";
import { bold, type Line } from "./terminal/text.js";
import { renderHeadline, formatIds } from "./views/handle.js";
import { LINE_CHARACTERS } from "./views/signals.js";
import { colourWord } from "./views/common.js";

/** The handle has succeeded, and the machine that is awaited is none of its own. */
const canNeverEnd = (handle: AwaitedHandle, id: string | undefined) =>
  id !== undefined && handle.state === "succeeded" && isUnexpected(handle, id);

export const wasGivenUp = (outcome: WaitOutcome, id: string | undefined) =>
  outcome.verdict === "pending" && !canNeverEnd(outcome, id);

/** A wait that was given up counts as timed out. */
export function chooseExitCode(outcome: WaitOutcome, id: string | undefined): number {
  switch (outcome.verdict) {
    case "succeeded":
      return exitCodes.succeeded;
    case "failed":
    case "cancelled":
      return exitCodes.failed;
    case "timed_out":
      return exitCodes.timedOut;
    case "pending":
      return canNeverEnd(outcome, id) ? exitCodes.couldNotAsk : exitCodes.timedOut;
  }
}

export function pickWorstExitCode(codes: number[]): number {
  const worstFirst = [exitCodes.failed, exitCodes.couldNotAsk, exitCodes.timedOut];
  return worstFirst.find((code) => codes.includes(code)) ?? exitCodes.succeeded;
}

/** Gives a warning if the awaited id is one that the handle would refuse. */
export function describeUnexpected(handle: AwaitedHandle, id: string | undefined): string | undefined {
  if (id === undefined || handle.signal || !isUnexpected(handle, id)) return undefined;
  return `The id ${id} is not expected by ${handle.name}, which expects ${formatIds(handle.expect) ?? "none"}.`;
}

/** Gives a warning if the wait for this id goes on after the handle's success, when no deadline is left to end it. */
export function describeEndless(handle: AwaitedHandle, id: string): string | undefined {
  if (handle.state !== "succeeded" || handle.signal || isUnexpected(handle, id)) return undefined;
  return `${handle.name} has succeeded without ${spokenId(id)}. The wait for it goes on, and only --timeout limits it.`;
}

export function renderVerdict(outcome: WaitOutcome, id: string | undefined, nowMs: number): Line[] {
  const { name, signal, verdict, state } = outcome;
  if (!signal) {
    // A wait for one machine can be left pending on a handle that has succeeded.
    const headline = renderHeadline({ ...outcome, state: verdict === "pending" ? state : verdict }, nowMs);
    return [...(id === undefined ? [] : [`${spokenId(id)} has sent no result.`]), headline];
  }
  const result = colourWord(signal.status, signal.status === "SUCCESS" ? "succeeded" : "failed");
  return [[bold(spokenId(signal.id)), ` of ${name} `, result, `: ${oneLine(signal.reason, LINE_CHARACTERS)}`]];
}
