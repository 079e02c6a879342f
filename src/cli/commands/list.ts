import type { Command } from "commander";
import type { State } from "../../client/index.js";
import { states } from "../../handles/handle.js";
import { commaList, each, labelPair, oneOf } from "../arguments.js";
import { clientCommand } from "../command.js";
import { printPage, type OutputFlags } from "../output.js";
import { addPageOptions, readPages, type PageFlags } from "../pages.js";
import { handleTable } from "../views/handle.js";
import { watchHandles } from "../watch.js";

interface Flags extends OutputFlags, PageFlags {
  state?: State[];
  label?: [string, string][];
  prefix?: string;
  sort?: "newest" | "deadline";
  watch?: boolean;
}

export function register(program: Command): void {
  const command = clientCommand(program, "list", {
    summary: "List handles, newest first",
    examples: [
      "waitcond list --state failed,timed_out --label env=prod",
      "waitcond list --sort deadline --watch",
      "waitcond list --prefix test- --all --field name | xargs waitcond delete",
    ],
  })
    .option("-s, --state <states>", `any of ${states.join(", ")}`, commaList(oneOf(states)))
    .option("-l, --label <key=value>", "with this label; repeatable", each(labelPair))
    .option("--prefix <text>", "whose name begins so")
    .option("--sort <order>", '"newest", or "deadline" for pending ones by urgency', oneOf(["newest", "deadline"]))
    .option("-w, --watch", "keep the list up to date");
  addPageOptions(command).asks(async (session, flags: Flags) => {
    const { state, prefix, sort } = flags;
    const label = flags.label?.map((pair) => pair.join("="));
    const filter = { state, label, prefix, sort };
    const read = () => readPages(flags, (page) => session.client.listHandles({ ...filter, ...page }));
    const isFiltered = (state ?? label ?? prefix) !== undefined || sort === "deadline";
    const whenEmpty = isFiltered ? "No handle matches." : 'No handles yet. Make one with "waitcond create NAME".';
    if (flags.watch) await watchHandles(read, session.nowMs, { ...flags, whenEmpty });
    else printPage(flags, await read(), { lines: (items) => handleTable(items, session.nowMs()), whenEmpty });
  });
}
