// Tells how a wait ended: its exit code, its verdict, and after a bad end the failures' data and the last output of the
// machines at fault.
import type { AwaitedHandle, Client, WaitOutcome } from "../client/index.js";
import { isUnexpected } from "../client/wait.js";
import { endedBadly } from "../handles/handle.js";
import { clip, oneLine } from "../text/sanitize.js";
import { spokenId } from "../text/wording.js";
import { exitCodes } from "./errors.js";
import { quoteForShell, suggest, suggestRest } from "./suggest.js";
import { splitOutput } from "./terminal/line-assembler.js";
import { bold, dim, type Line } from "./terminal/text.js";
import { colourWord, LINE_CHARACTERS } from "./views/common.js";
import { formatIds, renderHeadline } from "./views/handle.js";
import { readFailureData, renderFailureData } from "./views/signals.js";

type AtFault = Pick<WaitOutcome["at_fault"][number], "id" | "state" | "log">;

const SHOWN_LINES = 20;
/** The verdict is held back for no longer than this. */
const LOG_TIMEOUT_MS = 10_000;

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

/** It never throws: the verdict stands whatever becomes of these requests. */
export async function explainBadEnd(client: Client, end: WaitOutcome): Promise<Line[]> {
  const parts = await Promise.allSettled([
    readData(client, end),
    readLastOutputs(client, end).then((machines) => renderLastOutput(end.name, machines)),
  ]);
  return [...parts.flatMap((part) => (part.status === "fulfilled" ? part.value : [])), ...suggestDoctor(end)];
}

function suggestDoctor({ verdict, reason }: WaitOutcome): Line[] {
  const wasSilent = verdict === "timed_out" && reason.includes("nothing ever reached this handle");
  return wasSilent ? [dim(`To test the way from machines to the server: ${suggest("doctor")}`)] : [];
}

async function readData(client: Client, end: WaitOutcome): Promise<Line[]> {
  if (end.signal) return renderFailureData(end.name, end.signal);
  return endedBadly(end.verdict) ? readFailureData(client, end) : [];
}

/** The answer to a wait for one machine has that machine's result in place of `at_fault`. */
async function readLastOutputs(client: Client, end: WaitOutcome): Promise<AtFault[]> {
  if (end.signal?.status !== "FAILURE") return end.at_fault;
  const { id, log } = end.signal;
  const signal = AbortSignal.timeout(LOG_TIMEOUT_MS);
  return [{ id, state: "failed", log: log || (await client.getMachineLog(end.name, id, { signal })).text }];
}

/** Machines that printed the same lines share one block. */
function renderLastOutput(name: string, machines: readonly AtFault[]): Line[] {
  const blocks = new Map<string, { id: string; lines: string[]; isCut: boolean; who: string[] }>();
  for (const { id, state, log = "" } of machines) {
    const all = splitOutput(log);
    const lines = all.slice(-SHOWN_LINES).map((line) => clip(line, LINE_CHARACTERS));
    if (lines.length === 0) continue;
    const text = lines.join("\n");
    const block = blocks.get(text) ?? {
      id,
      lines,
      isCut: all.length >= SHOWN_LINES || text !== all.join("\n"),
      who: [],
    };
    block.who.push(`${spokenId(id)} (${state === "booting" ? "still booting" : state})`);
    blocks.set(text, block);
  }
  return [...blocks.values()].flatMap(({ id, lines, isCut, who }) => [
    "",
    dim(`Last output of ${who.join(", ")}`),
    ...lines.map((line) => `  ${line}`),
    ...(isCut ? [suggestRest(`logs ${name} --id ${quoteForShell(id)}`)] : []),
  ]);
}
