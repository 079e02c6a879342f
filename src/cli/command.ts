// Defines a command that calls the API: its help, and the flags that all such commands share.
import { Option, type Command, type OptionValues } from "commander";
import { parseNonEmpty } from "./arguments.js";
import { withSession, type Session, type SessionFlags } from "./connection/session.js";
import type { OutputFlags } from "./output.js";

interface Help {
  /** One line, for the list of commands. */
  summary: string;
  details?: string;
  /** What each argument is, by its name. `name` and `id` are a handle's and a machine's unless they are given. */
  operands?: Record<string, string>;
  /** Whole command lines. */
  examples: string[];
}

const USUAL_OPERANDS = { name: "the handle's name", id: "the machine's id" };

const sharedOptions = [
  new Option("--json", "print the answer as JSON").helpGroup("Output:"),
  new Option("--field <name>", "print one field of the JSON answer; text is printed without quotes")
    .conflicts("json")
    .helpGroup("Output:"),
  ...[
    new Option("--url <url>", "the server, as http://, https:// or unix:PATH [WAITCOND_URL]"),
    new Option("--api-key <key>", "the API key; other users can see a flag in ps [WAITCOND_API_KEY]"),
    new Option("--api-key-file <file>", "a file that holds the API key [WAITCOND_API_KEY_FILE]").argParser(
      parseNonEmpty,
    ),
    new Option("--project <name>", "the project to work in, if not the key's own [WAITCOND_PROJECT]").argParser(
      parseNonEmpty,
    ),
    new Option("--data-dir <folder>", "the local server's data folder [WAITCOND_DATA_DIR]").argParser(parseNonEmpty),
  ].map((option) => option.helpGroup("Server (the local one, unless given):")),
];

const collectOperands = (text: string, earlier?: string[]) => [...new Set([...(earlier ?? []), parseNonEmpty(text)])];

export const formatExamples = (examples: string[]) =>
  ["", "Examples:", ...examples.map((line) => `  ${line}`)].join("\n");

/** Adds a command that calls the API. `usage` is its name and its arguments, as in "forget <name> <id>". */
export function addClientCommand<Usage extends string>(
  parent: Command,
  usage: Usage,
  { summary, details, operands, examples }: Help,
) {
  const command = parent.command(usage);
  const descriptions: Record<string, string> = { ...USUAL_OPERANDS, ...operands };
  for (const argument of command.registeredArguments) {
    argument.description = descriptions[argument.name()] ?? "";
    if (argument.variadic) argument.argParser(collectOperands);
    else argument.argParser(parseNonEmpty);
  }
  return command
    .summary(summary)
    .description(details === undefined ? `${summary}.` : `${summary}. ${details}`)
    .addHelpText("after", formatExamples(examples));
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
