import type { Command } from "commander";
import type { Client, Signal } from "../../client/index.js";
import { statuses } from "../../signals/signal.js";
import { spokenId } from "../../text/wording.js";
import { oneOf } from "../arguments.js";
import { clientCommand } from "../command.js";
import { CommandError } from "../failure.js";
import { isForPrograms, printAnswer, printPage, type OutputFlags } from "../output.js";
import { addPageOptions, readPages, type PageFlags } from "../pages.js";
import { signalDetails, signalTable } from "../views/signals.js";

type Flags = OutputFlags & PageFlags & { status?: Signal["status"] };

export function register(program: Command): void {
  const command = clientCommand(program, "signals <name> [id]", {
    summary: "List machines' signals, or show one with its log",
    examples: [
      "waitcond signals web --status FAILURE",
      "waitcond signals web web-2",
      "waitcond signals web web-2 --field log",
    ],
  }).option("-s, --status <status>", "only SUCCESS, FAILURE or PROGRESS", oneOf(statuses));
  addPageOptions(command).asks(async ({ client, nowMs }, name: string, id: string | undefined, flags: Flags) => {
    if (id !== undefined) {
      const signal = await latestOf(client, name, id);
      printAnswer(flags, signal, () => signalDetails(signal, nowMs()));
      return;
    }
    const filter = { status: flags.status, brief: !isForPrograms(flags) };
    printPage(flags, await readPages(flags, (page) => client.listSignals(name, { ...filter, ...page })), {
      lines: (items) => signalTable(items, nowMs()),
      whenEmpty: `${name} has no ${flags.status === undefined ? "" : "such "}signals.`,
    });
  });
}

async function latestOf(client: Client, name: string, id: string): Promise<Signal> {
  const [signal] = (await client.listSignals(name, { id })).items;
  if (signal === undefined) throw new CommandError(`${name} has no signal from ${spokenId(id)}.`);
  return signal;
}
