import type { Command } from "commander";
import { clientCommand } from "../command.js";
import { printEach, type OutputFlags } from "../output.js";
import { deletionLines } from "../views/words.js";

export function register(program: Command): void {
  clientCommand(program, "delete <name...>", {
    summary: "Delete handles",
    details: "Those who wait are told that it was cancelled. Safe to repeat.",
    examples: ["waitcond delete web db"],
  }).asks(async ({ client }, names: string[], flags: OutputFlags) => {
    for (const name of names) {
      const answer = await client.deleteHandle(name);
      printEach(flags, answer, () => deletionLines(answer, `handle ${name}`));
    }
  });
}
