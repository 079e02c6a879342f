import { isUnexpected, isWaitOver } from "../client/client.js";
import type { AwaitedHandle } from "../client/index.js";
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

export const wasGivenUp = (handle: AwaitedHandle, id: string | undefined) =>
  !isWaitOver(handle, id) && !canNeverEnd(handle, id);

/** With an id, that machine's result decides. A wait that was given up counts as timed out. */
export function chooseExitCode(handle: AwaitedHandle, id: string | undefined): number {
  const { state, signal } = handle;
  if (signal) return signal.status === "SUCCESS" ? exitCodes.succeeded : exitCodes.failed;
  if (state === "failed" || state === "cancelled") return exitCodes.failed;
  if (canNeverEnd(handle, id)) return exitCodes.couldNotAsk;
  return state === "succeeded" && id === undefined ? exitCodes.succeeded : exitCodes.timedOut;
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

export function renderVerdict(handle: AwaitedHandle, id: string | undefined, nowMs: number): Line[] {
  const { name, signal } = handle;
  if (!signal)
    return [...(id === undefined ? [] : [`${spokenId(id)} has sent no result.`]), renderHeadline(handle, nowMs)];
  const result = colourWord(signal.status, signal.status === "SUCCESS" ? "succeeded" : "failed");
  return [[bold(spokenId(signal.id)), ` of ${name} `, result, `: ${oneLine(signal.reason, LINE_CHARACTERS)}`]];
}
