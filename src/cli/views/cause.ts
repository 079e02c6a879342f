// Shows what lies behind a wait's bad end: the failures' data, and the last output of the machines at fault.
import type { Client, WaitOutcome } from "../../client/index.js";
import { endedBadly } from "../../handles/handle.js";
import { clip } from "../../text/sanitize.js";
import { spokenId } from "../../text/wording.js";
import { suggest } from "../suggest.js";
import { splitOutput } from "../terminal/lines.js";
import { dim, type Line } from "../terminal/text.js";
import { quoteForShell } from "./common.js";
import { LINE_CHARACTERS, readFailureData, renderFailureData } from "./signals.js";

type AtFault = Pick<WaitOutcome["at_fault"][number], "id" | "state" | "log">;

const SHOWN_LINES = 20;
/** The verdict is held back for no longer than this. */
const PATIENCE_MS = 10_000;

/** It never throws: the verdict stands whatever becomes of these requests. */
export async function readCause(client: Client, end: WaitOutcome): Promise<Line[]> {
  const parts = await Promise.allSettled([
    readData(client, end),
    readAtFault(client, end).then((machines) => renderLastOutput(end.name, machines)),
  ]);
  return parts.flatMap((part) => (part.status === "fulfilled" ? part.value : []));
}

async function readData(client: Client, end: WaitOutcome): Promise<Line[]> {
  if (end.signal) return renderFailureData(end.name, end.signal);
  return endedBadly(end.verdict) ? readFailureData(client, end) : [];
}

/** The answer to a wait for one machine has that machine's result in place of `at_fault`. */
async function readAtFault(client: Client, end: WaitOutcome): Promise<AtFault[]> {
  if (end.signal?.status !== "FAILURE") return end.at_fault;
  const { id, log } = end.signal;
  const signal = AbortSignal.timeout(PATIENCE_MS);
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
    ...(isCut ? [dim(`For the rest: ${suggest(`logs ${name} --id ${quoteForShell(id)}`)}`)] : []),
  ]);
}
