import type { Command } from "commander";
import { wholeNumber } from "../arguments.js";
import { clientCommand } from "../command.js";
import { printAnswer, type OutputFlags } from "../output.js";
import { credentialLines, headline } from "../views/handle.js";

type Flags = OutputFlags & { keepToken?: boolean; generation?: number };

export function register(program: Command): void {
  clientCommand(program, "reset <name>", {
    summary: "Begin again, with no signals and a new token",
    examples: ["waitcond reset web", "waitcond reset web --keep-token --generation 1"],
  })
    .option("--keep-token", "let the machines use the tokens that they have")
    .option("--generation <n>", "do nothing once past this generation, so as to be safe to repeat", wholeNumber(1))
    .asks(async ({ client, nowMs }, name: string, flags: Flags) => {
      const handle = await client.resetHandle(name, { keep_token: flags.keepToken, generation: flags.generation });
      printAnswer(flags, handle, () => [
        `Now in generation ${handle.generation}.`,
        headline(handle, nowMs()),
        ...(flags.keepToken ? [] : credentialLines(handle)),
      ]);
    });
}
