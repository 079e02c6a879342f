import type { Command } from "commander";
import type { Handle, Signal } from "../../client/index.js";
import { clientCommand } from "../command.js";
import type { Session } from "../connection/session.js";
import { readFailureData } from "../failure-data.js";
import { isForPrograms, printAnswer, type OutputFlags } from "../output.js";
import { dim, type Line } from "../screen/text.js";
import { handleFacts, headline } from "../views/handle.js";
import { rejectionLines, signalTable } from "../views/signals.js";

const SHOWN_SIGNALS = 20;
const SHOWN_REJECTIONS = 3;
const TROUBLE_FIRST = { FAILURE: 0, PROGRESS: 1, SUCCESS: 2 };

export function register(program: Command): void {
  clientCommand(program, "show <name>", {
    summary: "Show who reported, who is missing and what was refused",
    details: "Its token and URLs come only with --json or --field.",
    examples: ["waitcond show web", "waitcond show web --field curl_cli"],
  }).asks(async (session, name: string, flags: OutputFlags) => {
    const handle = await session.client.getHandle(name);
    const parts = isForPrograms(flags)
      ? []
      : await Promise.all([signals(session, name), readFailureData(session.client, handle), refusals(session, handle)]);
    const nowMs = session.nowMs();
    printAnswer(flags, handle, () => [headline(handle, nowMs), "", ...handleFacts(handle, nowMs), ...parts.flat()]);
  });
}

/** Trouble comes first, so that it shows however many machines have succeeded. */
async function signals({ client, nowMs }: Session, name: string): Promise<Line[]> {
  const read = (status?: Signal["status"]) => client.listSignals(name, { status, brief: true, limit: SHOWN_SIGNALS });
  const { items, next } = await read();
  if (items.length === 0) return [];
  const trouble = next === null ? [] : await Promise.all([read("FAILURE"), read("PROGRESS")]);
  const byId = new Map([...items, ...trouble.flatMap((page) => page.items)].map((signal) => [signal.id, signal]));
  const sorted = [...byId.values()].sort((a, b) => TROUBLE_FIRST[a.status] - TROUBLE_FIRST[b.status]);
  const more = next === null ? [] : [dim(`For the rest: waitcond signals ${name} --all`)];
  return ["", ...signalTable(sorted.slice(0, SHOWN_SIGNALS), nowMs()), ...more];
}

async function refusals({ client, nowMs }: Session, { name, rejections, created_at }: Handle): Promise<Line[]> {
  if (rejections === 0) return [];
  // The log also holds those of deleted handles that had this name.
  const { items, next } = await client.listRejections({ handle: name, since: created_at, limit: SHOWN_REJECTIONS });
  const more = next === null ? [] : [dim(`For the rest: waitcond rejections ${name}`)];
  return ["", dim("REFUSED"), ...rejectionLines(items, nowMs()), ...more];
}
