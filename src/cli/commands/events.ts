import type { Command } from "commander";
import type { Event } from "../../client/index.js";
import { clientCommand } from "../command.js";
import { Outages } from "../connection/outages.js";
import type { Session } from "../connection/session.js";
import { printEach, printPage, type OutputFlags } from "../output.js";
import { addPageOptions, LARGEST_PAGE, readPages, type PageFlags } from "../pages.js";
import { LiveScreen } from "../screen/live.js";
import { Timeline } from "../timeline.js";
import { eventLines } from "../views/events.js";

type Flags = OutputFlags & PageFlags & { follow?: boolean };

export function register(program: Command): void {
  const command = clientCommand(program, "events <name>", {
    summary: "Show a handle's timeline",
    examples: ["waitcond events web --all", "waitcond events web --follow --json"],
  }).option("-f, --follow", "show the latest, then each new one as it comes");
  addPageOptions(command).asks(async (session, name: string, flags: Flags) => {
    if (flags.follow) return follow(session, name, flags);
    printPage(flags, await readPages(flags, (page) => session.client.listEvents(name, page)), {
      lines: (events) => events.flatMap((event) => eventLines(event)),
      whenEmpty: "No more events.",
    });
  });
}

async function follow({ client }: Session, name: string, flags: Flags): Promise<void> {
  const tell = (events: Event[]) => events.forEach((event) => printEach(flags, event, () => eventLines(event)));
  const timeline = new Timeline(client, name);
  if (flags.all) for await (const events of timeline.rest()) tell(events);
  else tell(await timeline.recent(Math.min(flags.limit, LARGEST_PAGE)));
  for await (const events of timeline.follow(new Outages(new LiveScreen(process.stdout)))) tell(events);
}
