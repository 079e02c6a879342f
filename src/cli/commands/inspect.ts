// The commands that show what has happened to a handle: show, signals, data, rejections and events.
import type { Command } from "commander";
import type { Client, Event, Handle, Signal } from "../../client/index.js";
import { statuses } from "../../signals/signal.js";
import { spokenId } from "../../text/wording.js";
import { oneOf, parseNonEmpty } from "../arguments.js";
import { addClientCommand, setAction } from "../command.js";
import { OutageReporter } from "../connection/failures.js";
import type { Session } from "../connection/session.js";
import { CommandError } from "../errors.js";
import { EventReader } from "../event-reader.js";
import { isForPrograms, printAnswer, printEach, printPage, printValue, type OutputFlags } from "../output.js";
import { addPageOptions, LARGEST_PAGE, readPages, type PageFlags } from "../paging.js";
import { suggestRest } from "../suggest.js";
import { LiveScreen } from "../terminal/live.js";
import { dim, type Line } from "../terminal/text.js";
import { renderEvent } from "../views/events.js";
import { formatTitle, renderHandleFacts, renderHeadline } from "../views/handle.js";
import { readFailureData, renderRejections, renderSignalDetails, renderSignalTable } from "../views/signals.js";

const SHOWN_SIGNALS = 20;
const SHOWN_REJECTIONS = 3;
const TROUBLE_FIRST = { FAILURE: 0, PROGRESS: 1, SUCCESS: 2 };

export function addShowCommand(program: Command): void {
  const command = addClientCommand(program, "show <name>", {
    summary: "Show who reported, who is missing, and refusals",
    details:
      "It also shows the handle's state and settings. The token and the signal URLs are printed only with --json " +
      "or --field.",
    examples: ["waitcond show web", "waitcond show web --field curl_cli"],
  });
  setAction(command, async (session, name, flags) => {
    const handle = await session.client.getHandle(name);
    const parts = isForPrograms(flags)
      ? []
      : await Promise.all([
          readSignalSection(session, name),
          readFailureData(session.client, handle),
          readRejectionSection(session, handle),
        ]);
    const nowMs = session.nowMs();
    printAnswer(flags, handle, () => [
      renderHeadline(handle, nowMs, formatTitle(handle)),
      "",
      ...renderHandleFacts(handle, nowMs),
      ...parts.flat(),
    ]);
  });
}

/** Trouble comes first, so that it shows however many machines have succeeded. */
async function readSignalSection({ client, nowMs }: Session, name: string): Promise<Line[]> {
  const read = (status?: Signal["status"]) => client.listSignals(name, { status, brief: true, limit: SHOWN_SIGNALS });
  const { items, next } = await read();
  if (items.length === 0) return [];
  const trouble = next === null ? [] : await Promise.all([read("FAILURE"), read("PROGRESS")]);
  const byId = new Map([...items, ...trouble.flatMap((page) => page.items)].map((signal) => [signal.id, signal]));
  const sorted = [...byId.values()].sort((a, b) => TROUBLE_FIRST[a.status] - TROUBLE_FIRST[b.status]);
  const more = next === null ? [] : [suggestRest(`signals ${name} --all`)];
  return ["", ...renderSignalTable(sorted.slice(0, SHOWN_SIGNALS), nowMs()), ...more];
}

async function readRejectionSection({ client, nowMs }: Session, { name, rejections }: Handle): Promise<Line[]> {
  if (rejections === 0) return [];
  // The log also holds those from before a reset, and those of deleted handles that had this name.
  const { items, next } = await client.listRejections({ handle: name, this_round: true, limit: SHOWN_REJECTIONS });
  const more = next === null ? [] : [suggestRest(`rejections ${name}`)];
  return ["", dim("REFUSED"), ...renderRejections(items, nowMs()), ...more];
}

export function addSignalsCommand(program: Command): void {
  const command = addClientCommand(program, "signals <name> [id]", {
    summary: "List machines' signals, or show one with its log",
    details: "The list has the latest signal of each machine.",
    operands: { id: "show this machine's signal in full, with its data and log" },
    examples: [
      "waitcond signals web --status FAILURE",
      "waitcond signals web web-2",
      "waitcond signals web web-2 --field log",
    ],
  }).option("-s, --status <status>", "only signals with this status: SUCCESS, FAILURE or PROGRESS", oneOf(statuses));
  setAction(addPageOptions(command), async ({ client, nowMs }, name, id, flags) => {
    if (id !== undefined) {
      const signal = await fetchLatestSignal(client, name, id);
      printAnswer(flags, signal, () => renderSignalDetails(signal, nowMs()));
      return;
    }
    const filter = { status: flags.status, brief: !isForPrograms(flags) };
    printPage(flags, await readPages(flags, (page) => client.listSignals(name, { ...filter, ...page })), {
      lines: (items) => renderSignalTable(items, nowMs()),
      whenEmpty: `${name} has no ${flags.status === undefined ? "" : "such "}signals.`,
    });
  });
}

async function fetchLatestSignal(client: Client, name: string, id: string): Promise<Signal> {
  const [signal] = (await client.listSignals(name, { id })).items;
  if (signal === undefined) throw new CommandError(`${name} has no signal from ${spokenId(id)}.`);
  return signal;
}

export function addDataCommand(program: Command): void {
  const command = addClientCommand(program, "data <name> [id]", {
    summary: "Print the data that machines sent",
    details:
      "Without an id, it prints a JSON object that has each machine's data under its id. It needs a write or " +
      "admin key.",
    operands: { id: "print only this machine's data; text is printed without quotes" },
    examples: [
      "waitcond data cluster",
      "join_token=$(waitcond data cluster leader)",
      "waitcond data db db-1 --field port",
    ],
  });
  setAction(command, async ({ client }, name, id, flags) => {
    if (id === undefined) {
      printAnswer({ ...flags, json: true }, await client.getData(name), () => []);
      return;
    }
    const { signal } = await client.poll(name, { id, timeout: 0 });
    if (!signal) throw new CommandError(`${name} has no result from ${spokenId(id)}.`);
    const { data } = signal;
    if (data === undefined) throw new CommandError("A read key gets no data. Use a write or admin key.");
    if (isForPrograms(flags)) printAnswer(flags, data, () => []);
    else printValue(data);
  });
}

export function addRejectionsCommand(program: Command): void {
  const command = addClientCommand(program, "rejections [name]", {
    summary: "List refused signals and why, newest first",
    details: "Each comes with its sender, what was wrong with it, and how to fix that.",
    operands: { name: "only those that were sent to this handle" },
    examples: ["waitcond rejections web", "waitcond rejections --code invalid_json --since 1h"],
  })
    .option("--handle <name>", "the same as the name argument", parseNonEmpty)
    .option("--id <id>", "only those of this machine since the last reset; needs a handle's name", parseNonEmpty)
    .option("--code <code>", "only those with this code, such as token_invalid", parseNonEmpty)
    .option("--since <when>", "only those since then: a duration such as 1h, or an RFC 3339 time", parseNonEmpty);
  setAction(addPageOptions(command), async ({ client, nowMs }, name, flags) => {
    const { handle = name, id, since } = flags;
    if (name !== undefined && handle !== name) throw new CommandError("Name one handle, not two.");
    if (id !== undefined && handle === undefined) throw new CommandError("--id needs a handle's name.");
    const filter = { handle, id, code: flags.code?.toLowerCase(), since };
    const isFiltered = Object.values(filter).some((value) => value !== undefined);
    printPage(flags, await readPages(flags, (page) => client.listRejections({ ...filter, ...page })), {
      lines: (items) => renderRejections(items, nowMs()),
      whenEmpty: isFiltered ? "No refused signal matches." : "No signal has been refused.",
    });
  });
}

export function addEventsCommand(program: Command): void {
  const command = addClientCommand(program, "events <name>", {
    summary: "Show a handle's timeline",
    details: "It lists every signal, refusal and change, oldest first.",
    examples: ["waitcond events web --all", "waitcond events web --follow --json"],
  }).option("-f, --follow", "show the latest events, then each new one as it comes");
  setAction(addPageOptions(command), async (session, name, flags) => {
    if (flags.follow) return followEvents(session, name, flags);
    printPage(flags, await readPages(flags, (page) => session.client.listEvents(name, page)), {
      lines: (events) => events.flatMap((event) => renderEvent(event)),
      whenEmpty: "No more events.",
    });
  });
}

async function followEvents({ client }: Session, name: string, flags: OutputFlags & PageFlags): Promise<void> {
  const printEvents = (events: Event[]) => events.forEach((event) => printEach(flags, event, () => renderEvent(event)));
  const timeline = new EventReader(client, name);
  if (flags.all) for await (const events of timeline.readRest()) printEvents(events);
  else printEvents(await timeline.readRecent(Math.min(flags.limit, LARGEST_PAGE)));
  for await (const events of timeline.follow(new OutageReporter(new LiveScreen(process.stdout)))) printEvents(events);
}
