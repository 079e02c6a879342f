import type { Command } from "commander";
import { each, nonEmpty } from "../arguments.js";
import { clientCommand } from "../command.js";
import { CommandError } from "../failure.js";
import { addSettingOptions, readSettingFlags } from "../handle-flags.js";
import { printAnswer, type OutputFlags } from "../output.js";
import { headline } from "../views/handle.js";

type Flags = Record<string, unknown> & OutputFlags & { removeLabel?: string[] };

export function register(program: Command): void {
  const command = clientCommand(program, "update <name>", {
    summary: "Change some of a handle's settings",
    details: "Its URL, token and signals stay. A changed timeout runs from now.",
    examples: ["waitcond update web --count 5", "waitcond update web --timeout 1h --label owner=ops"],
  });
  addSettingOptions(command);
  command
    .option("--remove-label <key>", "take a label off; repeatable", each(nonEmpty))
    .asks(async ({ client, nowMs }, name: string, flags: Flags) => {
      const { labels, ...settings } = await readSettingFlags(flags);
      const changes = { ...settings, add_labels: labels, remove_labels: flags.removeLabel };
      if (Object.values(changes).every((value) => value === undefined)) {
        throw new CommandError('Give a setting to change, such as --count or --timeout. See "waitcond update --help".');
      }
      const handle = await client.patchHandle(name, changes);
      printAnswer(flags, handle, () => [headline(handle, nowMs())]);
    });
}
