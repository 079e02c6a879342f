import type { Command } from "commander";
import { clientCommand } from "../command.js";
import { printAnswer, type OutputFlags } from "../output.js";
import { headline } from "../views/handle.js";

export function register(program: Command): void {
  clientCommand(program, "cancel <name>", {
    summary: "End a pending wait now",
    examples: ['waitcond cancel web --reason "wrong image"'],
  })
    .option("-r, --reason <text>", "what those who wait are told")
    .asks(async ({ client, nowMs }, name: string, flags: OutputFlags & { reason?: string }) => {
      const handle = await client.cancelHandle(name, { reason: flags.reason });
      const tooLate = handle.state === "cancelled" ? [] : ["Not cancelled, since it had settled already."];
      printAnswer(flags, handle, () => [...tooLate, headline(handle, nowMs())]);
    });
}
