import type { Command } from "commander";
import { clientCommand } from "../command.js";
import { printAnswer, type OutputFlags } from "../output.js";
import { dim } from "../screen/text.js";
import { headline } from "../views/handle.js";

export function register(program: Command): void {
  clientCommand(program, "start <name>", {
    summary: "Start a held clock, or reopen after a bad end",
    details: "Signals and token stay, and late signals now count. A running or succeeded handle is left as it is.",
    examples: ["waitcond start web"],
  }).asks(async ({ client, nowMs }, name: string, flags: OutputFlags) => {
    const handle = await client.startHandle(name);
    const advice = dim(`A failure stays until its id is forgotten: waitcond forget ${name} ID`);
    printAnswer(flags, handle, () => [headline(handle, nowMs()), ...(handle.state === "failed" ? [advice] : [])]);
  });
}
