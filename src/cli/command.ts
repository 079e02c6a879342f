// Defines a command that calls the API: its help, the flags that all such commands share, and those for paging.
import { Option, type Command, type OptionValues } from "commander";
import type { Page, PageQuery } from "../client/index.js";
import { parseNonEmpty, wholeNumber } from "./arguments.js";
import { withSession, type Session, type SessionFlags } from "./connection/session.js";
import type { OutputFlags } from "./output.js";

interface Help {
  /** One line, for the list of commands. */
  summary: string;
  details?: string;
  /** Whole command lines. */
  examples: string[];
}

const sharedOptions = [
  new Option("--json", "print JSON").helpGroup("Output:"),
  new Option("--field <name>", "print one field of that JSON, bare").conflicts("json").helpGroup("Output:"),
  ...[
    new Option("--url <url>", "http://, https:// or unix:PATH [WAITCOND_URL]"),
    new Option("--api-key <key>", "other users can see it in ps [WAITCOND_API_KEY]"),
    new Option("--api-key-file <file>", "a file with the key [WAITCOND_API_KEY_FILE]").argParser(parseNonEmpty),
    new Option("--project <name>", "if not the key's own [WAITCOND_PROJECT]").argParser(parseNonEmpty),
    new Option("--data-dir <folder>", "the local server's folder [WAITCOND_DATA_DIR]").argParser(parseNonEmpty),
  ].map((option) => option.helpGroup("Server (the local one, unless given):")),
];

const collectOperands = (text: string, earlier?: string[]) => [...new Set([...(earlier ?? []), parseNonEmpty(text)])];

/** Adds a command that calls the API. `usage` is its name and its arguments, as in "forget <name> <id>". */
export function addClientCommand<Usage extends string>(
  parent: Command,
  usage: Usage,
  { summary, details, examples }: Help,
) {
  const command = parent.command(usage);
  for (const argument of command.registeredArguments) {
    if (argument.variadic) argument.argParser(collectOperands);
    else argument.argParser(parseNonEmpty);
  }
  return command
    .summary(summary)
    .description(details === undefined ? `${summary}.` : `${summary}. ${details}`)
    .addHelpText("after", ["", "Examples:", ...examples.map((example) => `  ${example}`)].join("\n"));
}

/** Works like commander's `action`, but `run` gets a session in front of the command's arguments and flags. */
export function setAction<Args extends unknown[], Flags extends OptionValues>(
  command: Command<Args, Flags>,
  run: NoInfer<(session: Session, ...given: [...Args, Flags & OutputFlags]) => Promise<void>>,
): void {
  // These are added last, so that the help lists a command's own flags first.
  for (const option of sharedOptions) command.addOption(option);
  command.action(async () => {
    const flags = command.opts() as Flags & OutputFlags & SessionFlags;
    await withSession(flags, (session) => run(session, ...command.processedArgs, flags));
  });
}

/** Lets `waitcond --url URL list` mean `waitcond list --url URL`. */
export function moveSharedFlagsLast(args: readonly string[]): string[] {
  let count = 0;
  for (;;) {
    const [flag, value] = args[count]?.split("=") ?? [];
    const option = sharedOptions.find(({ long }) => long === flag);
    if (option === undefined) break;
    count += option.required && value === undefined ? 2 : 1;
  }
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  return [...args.slice(count, end), ...args.slice(0, count), ...args.slice(end)];
}

export interface PageFlags {
  limit: number;
  all?: boolean;
  cursor?: string;
}

export const LARGEST_PAGE = 1000;

export function addPageOptions<Args extends unknown[], Flags extends OptionValues>(command: Command<Args, Flags>) {
  return command
    .option("-n, --limit <n>", "show at most this many", wholeNumber(1), 100)
    .addOption(new Option("--all", "show all, however many").conflicts("limit"))
    .option("--cursor <next>", 'go on from the "next" of an earlier --json answer');
}

/** Reads as many of the server's pages as the flags ask for, and joins them into one. */
export async function readPages<Item>(
  { limit, all, cursor }: PageFlags,
  read: (query: PageQuery) => Promise<Page<Item>>,
): Promise<Page<Item>> {
  const wanted = all ? Infinity : limit;
  const items: Item[] = [];
  for (;;) {
    const page = await read({ cursor, limit: Math.min(wanted - items.length, LARGEST_PAGE) });
    items.push(...page.items);
    if (page.next === null || items.length >= wanted) return { items, next: page.next };
    cursor = page.next;
  }
}
