import type { Command } from "commander";
import { nonEmpty } from "../arguments.js";
import { clientCommand } from "../command.js";
import { CommandError } from "../failure.js";
import { printPage, type OutputFlags } from "../output.js";
import { addPageOptions, readPages, type PageFlags } from "../pages.js";
import { rejectionLines } from "../views/signals.js";

type Flags = OutputFlags & PageFlags & { handle?: string; code?: string; since?: string };

export function register(program: Command): void {
  const command = clientCommand(program, "rejections [name]", {
    summary: "List refused signals and why, newest first",
    examples: ["waitcond rejections web", "waitcond rejections --code invalid_json --since 1h"],
  })
    .option("--handle <name>", "the same as giving the name", nonEmpty)
    .option("--code <code>", "with this code, such as token_invalid", nonEmpty)
    .option("--since <when>", "a duration back from now, or an RFC 3339 time", nonEmpty);
  addPageOptions(command).asks(async ({ client, nowMs }, name: string | undefined, flags: Flags) => {
    const { handle = name, since } = flags;
    if (name !== undefined && handle !== name) throw new CommandError("Name one handle, not two.");
    const filter = { handle, code: flags.code?.toLowerCase(), since };
    const isFiltered = Object.values(filter).some((value) => value !== undefined);
    printPage(flags, await readPages(flags, (page) => client.listRejections({ ...filter, ...page })), {
      lines: (items) => rejectionLines(items, nowMs()),
      whenEmpty: isFiltered ? "No refused signal matches." : "No signal has been refused.",
    });
  });
}
