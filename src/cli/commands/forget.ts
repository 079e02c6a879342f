import type { Command } from "commander";
import { spokenId } from "../../text/wording.js";
import { clientCommand } from "../command.js";
import { printAnswer, type OutputFlags } from "../output.js";
import { headline } from "../views/handle.js";

export function register(program: Command): void {
  clientCommand(program, "forget <name> <id>", {
    summary: "Drop a machine's result, so that it can signal anew",
    details: "A token that is bound to the id is revoked.",
    examples: ["waitcond forget web web-2 && waitcond start web"],
  })
    .option("--keep-token", "leave that token good, for a machine that is rebuilt as it was")
    .asks(async ({ client, nowMs }, name: string, id: string, flags: OutputFlags & { keepToken?: boolean }) => {
      const handle = await client.forgetId(name, id, { keep_token: flags.keepToken });
      const done = handle.forgotten ? `Forgot ${spokenId(id)}.` : `There was nothing of ${spokenId(id)} to forget.`;
      printAnswer(flags, handle, () => [done, headline(handle, nowMs())]);
    });
}
