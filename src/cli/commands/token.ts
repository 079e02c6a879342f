import type { Command } from "commander";
import { spokenId } from "../../text/wording.js";
import { clientCommand } from "../command.js";
import { printAnswer, type OutputFlags } from "../output.js";
import { bold } from "../screen/text.js";
import { credentialLines } from "../views/handle.js";

export function register(program: Command): void {
  clientCommand(program, "token <name> <id>", {
    summary: "Give credentials that can signal only as one id",
    details: "They are the same each time, until the id is forgotten.",
    examples: ["waitcond token web web-1", "url=$(waitcond token web web-1 --field signal_url)"],
  }).asks(async ({ client }, name: string, id: string, flags: OutputFlags) => {
    const bound = await client.bindToken(name, id);
    printAnswer(flags, bound, () => [
      ["These signal ", bold(name), " as ", bold(spokenId(bound.id)), ", and as no other id."],
      ...credentialLines(bound),
    ]);
  });
}
