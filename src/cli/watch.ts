// `list --watch`. A terminal gets the table redrawn in place; a pipe gets each handle again when it changes.
import { setTimeout as sleep } from "node:timers/promises";
import { retrying, type HandleSummary, type Page } from "../client/index.js";
import { Outages } from "./connection/outages.js";
import { isForPrograms, printEach, type OutputFlags } from "./output.js";
import { LiveScreen } from "./screen/live.js";
import { dim, print, type Line } from "./screen/text.js";
import { handleTable } from "./views/handle.js";

const REFRESH_MS = 1000;
/** The heading, the last line, and the row that the cursor is on. */
const OTHER_ROWS = 3;

/** Leaves out the reason, which tells ages and so changes by itself. */
const markOf = (handle: HandleSummary) => JSON.stringify({ ...handle, reason: undefined });

export async function watchHandles(
  read: () => Promise<Page<HandleSummary>>,
  nowMs: () => number,
  flags: OutputFlags & { whenEmpty: string },
): Promise<never> {
  const screen = new LiveScreen(process.stdout);
  const outages = new Outages(screen);
  let seen = new Set<string>();
  let hasHeading = false;
  for (let page = await read(); ; page = await retrying(read, { onRetry: outages.onRetry })) {
    outages.answered();
    const changed = page.items.filter((handle) => !seen.has(markOf(handle)));
    seen = new Set(page.items.map(markOf));
    if (isForPrograms(flags)) {
      for (const handle of changed) printEach(flags, handle, () => []);
    } else if (screen.isLive) {
      screen.setStatus(page.items.length === 0 ? [dim(flags.whenEmpty)] : screenful(page, nowMs()));
    } else if (changed.length > 0) {
      const [heading = "", ...rows] = handleTable(page.items, nowMs());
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

function screenful({ items, next }: Page<HandleSummary>, nowMs: number): Line[] {
  const shown = items.slice(0, Math.max((process.stdout.rows || Infinity) - OTHER_ROWS, 1));
  const more = shown.length < items.length || next !== null ? "There are more than these. " : "";
  return [...handleTable(shown, nowMs), dim(`${more}Ctrl-C stops watching.`)];
}
