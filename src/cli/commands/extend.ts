import type { Command } from "commander";
import { seconds } from "../arguments.js";
import { clientCommand } from "../command.js";
import { CommandError } from "../failure.js";
import { printAnswer, type OutputFlags } from "../output.js";
import { headline } from "../views/handle.js";

export function register(program: Command): void {
  clientCommand(program, "extend <name>", {
    summary: "Move a pending handle's deadline",
    details: "No setting changes, so the next round has the usual time.",
    examples: ["waitcond extend web 5m", "waitcond extend web --by 1h"],
  })
    .argument("[duration]", "", seconds)
    .option("--by <duration>", "the same as the argument: 300, 5m or 1h30m", seconds)
    .asks(async ({ client, nowMs }, name: string, given: number | undefined, flags: OutputFlags & { by?: number }) => {
      const by = given ?? flags.by;
      if (by === undefined || by !== (flags.by ?? by))
        throw new CommandError(`Give the extra time once, as in "waitcond extend ${name} 5m".`);
      const handle = await client.extendHandle(name, { by });
      printAnswer(flags, handle, () => [headline(handle, nowMs())]);
    });
}
