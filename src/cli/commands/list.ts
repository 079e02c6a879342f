// The command that lists handles. With --watch, a terminal gets the table redrawn in place, and a pipe gets each handle
// again when it changes.
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { retrying, type HandleSummary, type Page } from "../../client/index.js";
import { states } from "../../handles/handle.js";
import { commaList, repeatable, parseLabel, oneOf } from "../arguments.js";
import { addClientCommand, addPageOptions, readPages, setAction } from "../command.js";
import { OutageReporter } from "../connection/failures.js";
import { isForPrograms, printEach, printPage, type OutputFlags } from "../output.js";
import { LiveScreen } from "../terminal/live.js";
import { dim, print, type Line } from "../terminal/text.js";
import { renderHandleTable } from "../views/handle.js";

export function addListCommand(program: Command): void {
  const command = addClientCommand(program, "list", {
    summary: "List handles, newest first",
    examples: [
      "waitcond list --state failed,timed_out --label env=prod",
      "waitcond list --sort deadline --watch",
      "waitcond list --prefix test- --all --field name | xargs waitcond delete",
    ],
  })
    .option("-s, --state <states>", `any of ${states.join(", ")}`, commaList(oneOf(states)))
    .option("-l, --label <key=value>", "with this label; repeatable", repeatable(parseLabel))
    .option("--prefix <text>", "whose name begins so")
    .option("--sort <order>", '"newest", or "deadline" for pending ones by urgency', oneOf(["newest", "deadline"]))
    .option("-w, --watch", "keep the list up to date");
  setAction(addPageOptions(command), async (session, flags) => {
    const { state, prefix, sort } = flags;
    const label = flags.label?.map((pair) => pair.join("="));
    const filter = { state, label, prefix, sort };
    const read = () => readPages(flags, (page) => session.client.listHandles({ ...filter, ...page }));
    const isFiltered = (state ?? label ?? prefix) !== undefined || sort === "deadline";
    const whenEmpty = isFiltered ? "No handle matches." : 'No handles yet. Make one with "waitcond create NAME".';
    if (flags.watch) await watchHandles(read, session.nowMs, { ...flags, whenEmpty });
    else printPage(flags, await read(), { lines: (items) => renderHandleTable(items, session.nowMs()), whenEmpty });
  });
}

const REFRESH_MS = 1000;
/** The heading, the last line, and the row that the cursor is on. */
const OTHER_ROWS = 3;

/** Leaves out the reason, which tells ages and so changes by itself. */
const toFingerprint = (handle: HandleSummary) => JSON.stringify({ ...handle, reason: undefined });

async function watchHandles(
  read: () => Promise<Page<HandleSummary>>,
  nowMs: () => number,
  flags: OutputFlags & { whenEmpty: string },
): Promise<never> {
  const screen = new LiveScreen(process.stdout);
  const outages = new OutageReporter(screen);
  let seen = new Set<string>();
  let hasHeading = false;
  for (let page = await read(); ; page = await retrying(read, { onRetry: outages.onRetry })) {
    outages.markAnswered();
    const changed = page.items.filter((handle) => !seen.has(toFingerprint(handle)));
    seen = new Set(page.items.map(toFingerprint));
    if (isForPrograms(flags)) {
      for (const handle of changed) printEach(flags, handle, () => []);
    } else if (screen.isLive) {
      screen.setStatus(page.items.length === 0 ? [dim(flags.whenEmpty)] : renderScreenful(page, nowMs()));
    } else if (changed.length > 0) {
      const [heading = "", ...rows] = renderHandleTable(page.items, nowMs());
      const changes = new Set(changed);
      print([
        ...(hasHeading ? [] : [heading]),
        ...rows.filter((_, at) => changes.has(page.items[at] as HandleSummary)),
      ]);
      hasHeading = true;
    }
    await sleep(REFRESH_MS);
  }
}

function renderScreenful({ items, next }: Page<HandleSummary>, nowMs: number): Line[] {
  const shown = items.slice(0, Math.max((process.stdout.rows || Infinity) - OTHER_ROWS, 1));
  const more = shown.length < items.length || next !== null ? "There are more than these. " : "";
  return [...renderHandleTable(shown, nowMs), dim(`${more}Ctrl-C stops watching.`)];
}
