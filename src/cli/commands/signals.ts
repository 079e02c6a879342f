import type { Command } from "commander";
import type { Client, Signal } from "../../client/index.js";
import { clientCommand } from "../command.js";
import { CommandError } from "../failure.js";
import { isForPrograms, printAnswer, printPage, type OutputFlags } from "../output.js";
import { addPageOptions, LARGEST_PAGE, readPages, type PageFlags } from "../pages.js";
import { signalDetails, signalTable } from "../views/signals.js";

export function register(program: Command): void {
  const command = clientCommand(program, "signals <name> [id]", {
    summary: "List machines' signals, or show one with its log",
    examples: ["waitcond signals web", "waitcond signals web web-2", "waitcond signals web web-2 --field log"],
  });
  addPageOptions(command).asks(
    async ({ client, nowMs }, name: string, id: string | undefined, flags: OutputFlags & PageFlags) => {
      if (id !== undefined) {
        const signal = await latestOf(client, name, id);
        printAnswer(flags, signal, () => signalDetails(signal, nowMs()));
        return;
      }
      const brief = !isForPrograms(flags);
      printPage(flags, await readPages(flags, (page) => client.listSignals(name, { ...page, brief })), {
        lines: (items) => signalTable(items, nowMs()),
        whenEmpty: `${name} has no signals.`,
      });
    },
  );
}

async function latestOf(client: Client, name: string, id: string): Promise<Signal> {
  const { signal, expect } = await client.poll(name, { id, timeout: 0 });
  if (signal) return signal;
  // The wait route gives results alone, and this machine may have sent only progress.
  const spelled = expect?.find((expected) => expected.toLowerCase() === id.toLowerCase()) ?? id;
  for await (const found of client.listSignals(name, { limit: LARGEST_PAGE })) if (found.id === spelled) return found;
  throw new CommandError(`${name} has no signal from ${id}.`);
}
