// The command that lists handles. With --watch, a terminal gets the table redrawn in place, and a pipe gets each handle
// again when it changes.
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { retrying, type HandleSummary, type Page } from "../../client/index.js";
import { states } from "../../handles/handle.js";
import { buildStackLabel } from "../../text/heat-labels.js";
import { commaList, oneOf, parseLabel, parseNonEmpty, repeatable } from "../arguments.js";
import { addClientCommand, setAction } from "../command.js";
import { OutageReporter } from "../connection/failures.js";
import type { Session } from "../connection/session.js";
import { isForPrograms, printEach, printPage, type OutputFlags } from "../output.js";
import { addPageOptions, readPages } from "../paging.js";
import { suggest } from "../suggest.js";
import { LiveScreen } from "../terminal/live.js";
import { dim, print, type Line } from "../terminal/text.js";
import { renderHandleTable } from "../views/handle.js";

export function addListCommand(program: Command): void {
  const command = addClientCommand(program, "list", {
    summary: "List handles, newest first",
    details:
      "It shows each handle's state, how many machines have reported, and the time that is left. A handle must " +
      "match every filter that is given.",
    examples: [
      "waitcond list --state failed,timed_out --label env=prod",
      "waitcond list --stack prod-k8s",
      "waitcond list --sort deadline --watch",
      "waitcond list --prefix test- --all --field name | xargs waitcond delete",
    ],
  })
    .option(
      "-s, --state <states>",
      `only handles in these states, with commas between: ${states.join(", ")}`,
      commaList(oneOf(states)),
    )
    .option("-l, --label <key=value>", "only handles with this label; repeatable", repeatable(parseLabel))
    .option("--prefix <text>", "only handles whose name begins with this")
    .option("--stack <name>", "only the handles of this Heat stack, by its name or id, in any project", parseNonEmpty)
    .option("-A, --all-projects", "look in every project that the key can use")
    .option(
      "--sort <order>",
      '"newest" (the default), or "deadline" for pending handles, the most urgent first',
      oneOf(["newest", "deadline"]),
    )
    .option("-w, --watch", "keep the list up to date until Ctrl-C");
  setAction(addPageOptions(command), async (session, flags) => {
    const { state, prefix, sort, stack, allProjects } = flags;
    const pairs = flags.label?.map((pair) => pair.join("="));
    const label = stack === undefined ? pairs : [buildStackLabel(stack), ...(pairs ?? [])];
    const isAllProjects = allProjects ?? (stack !== undefined && session.project === undefined);
    const filter = { state, label, prefix, sort, all_projects: isAllProjects || undefined };
    const read = () => readPages(flags, (page) => session.client.listHandles({ ...filter, ...page }));
    const isFiltered = (state ?? label ?? prefix) !== undefined || sort === "deadline";
    const whenEmpty = explainEmptyList(isFiltered, isAllProjects, stack);
    const isOtherProject = await readProjectTest(session, isAllProjects && !isForPrograms(flags));
    const render: Render = (items) =>
      renderHandleTable(items, { nowMs: session.nowMs(), isOtherProject, hasProjectColumn: allProjects === true });
    if (flags.watch) await watchHandles(read, render, { ...flags, whenEmpty });
    else printPage(flags, await read(), { lines: (items) => joinTable(render(items)), whenEmpty });
  });
}

type Table = ReturnType<typeof renderHandleTable>;
type Render = (handles: HandleSummary[]) => Table;

const joinTable = ({ heading, rows }: Table) => [heading, ...rows.flat()];

function explainEmptyList(isFiltered: boolean, isAllProjects: boolean, stack: string | undefined): string {
  const none = isFiltered ? "No handle matches." : `No handles yet. Make one with "${suggest("create NAME")}".`;
  if (stack !== undefined) return `${none} --stack takes the whole name or the id of a root stack.`;
  return isAllProjects ? none : `${none} To look in other projects too, add --all-projects.`;
}

/** Only a list of several projects has to ask which of them is the key's own. */
async function readProjectTest({ client, project: asked }: Session, isAllProjects: boolean) {
  if (asked !== undefined || !isAllProjects) return () => asked !== undefined;
  const { project: own } = await client.whoami();
  return (project: string) => project !== own;
}

const REFRESH_MS = 1000;
/** The heading, the last line, and the row that the cursor is on. */
const OTHER_ROWS = 3;

/** Leaves out the reason, which tells ages and so changes by itself. */
const toFingerprint = (handle: HandleSummary) => JSON.stringify({ ...handle, reason: undefined });

async function watchHandles(
  read: () => Promise<Page<HandleSummary>>,
  render: Render,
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
      screen.setStatus(page.items.length === 0 ? [dim(flags.whenEmpty)] : renderScreenful(page, render));
    } else if (changed.length > 0) {
      const { heading, rows } = render(page.items);
      const changes = new Set(changed);
      print([
        ...(hasHeading ? [] : [heading]),
        ...rows.filter((_, at) => changes.has(page.items[at] as HandleSummary)).flat(),
      ]);
      hasHeading = true;
    }
    await sleep(REFRESH_MS);
  }
}

function renderScreenful({ items, next }: Page<HandleSummary>, render: Render): Line[] {
  let room = (process.stdout.rows || Infinity) - OTHER_ROWS;
  const fitting = render(items).rows.filter((lines) => (room -= lines.length) >= 0).length;
  const shown = items.slice(0, Math.max(fitting, 1));
  const more = shown.length < items.length || next !== null ? "There are more than these. " : "";
  return [...joinTable(render(shown)), dim(`${more}Ctrl-C stops watching.`)];
}
