// What the end of a wait comes to: an exit code, and the lines that explain it.
import type { AwaitedHandle } from "../../client/index.js";
import { oneLine } from "../../text/printable.js";
import { exitCodes } from "../failure.js";
import { bold, type Line } from "../screen/text.js";
import { headline } from "../views/handle.js";
import { LINE_CHARACTERS } from "../views/signals.js";
import { coloured } from "../views/words.js";

/** With an id, that machine's result decides. A wait that was given up counts as timed out. */
export function exitCodeOf({ state, signal }: AwaitedHandle, id: string | undefined): number {
  if (signal) return signal.status === "SUCCESS" ? exitCodes.succeeded : exitCodes.failed;
  if (state === "failed" || state === "cancelled") return exitCodes.failed;
  return state === "succeeded" && id === undefined ? exitCodes.succeeded : exitCodes.timedOut;
}

export function worstOf(codes: number[]): number {
  return [exitCodes.failed, exitCodes.timedOut].find((code) => codes.includes(code)) ?? exitCodes.succeeded;
}

export function verdictLines(handle: AwaitedHandle, id: string | undefined, nowMs: number): Line[] {
  const { name, signal } = handle;
  if (!signal) return [...(id === undefined ? [] : [`${id} has sent no result.`]), headline(handle, nowMs)];
  const result = coloured(signal.status, signal.status === "SUCCESS" ? "succeeded" : "failed");
  return [[bold(signal.id), ` of ${name} `, result, `: ${oneLine(signal.reason, LINE_CHARACTERS)}`]];
}
