import type { Command } from "commander";
import { clientCommand } from "../command.js";
import { printAnswer, type OutputFlags } from "../output.js";
import { facts } from "../screen/table.js";

export function register(program: Command): void {
  clientCommand(program, "whoami", {
    summary: "Show which server and key are in use",
    examples: ["waitcond whoami"],
  }).asks(async ({ client, url, project: asked }, flags: OutputFlags) => {
    const { name, role, project: own } = await client.whoami();
    const project = asked ?? own;
    printAnswer(flags, { url, name, role, project }, () =>
      facts({ Server: url, Key: name, Role: role, Project: project }),
    );
  });
}
