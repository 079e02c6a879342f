import type { Command } from "commander";
import type { State } from "../../client/index.js";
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

const STATES = ["pending", "succeeded", "failed", "timed_out", "cancelled"] as const satisfies State[];

export function register(program: Command): void {
  const command = clientCommand(program, "list", {
    summary: "List handles, newest first",
    examples: [
      "waitcond list --state failed,timed_out --label env=prod",
      "waitcond list --sort deadline --watch",
      "waitcond list --prefix test- --all --field name | xargs waitcond delete",
    ],
  })
    .option("-s, --state <states>", `any of ${STATES.join(", ")}`, commaList(oneOf(STATES)))
    .option("-l, --label <key=value>", "with this label; repeatable", each(labelPair))
    .option("--prefix <text>", "whose name begins so")
    .option("--sort <order>", '"newest", or "deadline" for pending ones by urgency', oneOf(["newest", "deadline"]))
    .option("-w, --watch", "keep the list up to date");
  addPageOptions(command).asks(async (session, flags: Flags) => {
    const { state, prefix } = flags;
    const label = flags.label?.map((pair) => pair.join("="));
    const filter = { state, label, prefix, sort: flags.sort === "deadline" ? flags.sort : undefined };
    const read = () => readPages(flags, (page) => session.client.listHandles({ ...filter, ...page }));
    const isFiltered = Object.values(filter).some((value) => value !== undefined);
    const whenEmpty = isFiltered ? "No handle matches." : 'No handles yet. Make one with "waitcond create NAME".';
    if (flags.watch) await watchHandles(read, session.nowMs, { ...flags, whenEmpty });
    else printPage(flags, await read(), { lines: (items) => handleTable(items, session.nowMs()), whenEmpty });
  });
}
