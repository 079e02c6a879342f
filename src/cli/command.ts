// What all commands that call the API have in common.
import { Command, Option } from "commander";
import { nonEmpty } from "./arguments.js";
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
    new Option("--api-key-file <file>", "a file with the key [WAITCOND_API_KEY_FILE]").argParser(nonEmpty),
    new Option("--project <name>", "for an admin key [WAITCOND_PROJECT]").argParser(nonEmpty),
    new Option("--data-dir <folder>", "the local server's folder [WAITCOND_DATA_DIR]").argParser(nonEmpty),
  ].map((option) => option.helpGroup("Server (the local one, unless given):")),
];

export class ClientCommand extends Command {
  /** Like `action`, with a session in front of the command's arguments and flags. */
  asks(work: (session: Session, ...given: never[]) => Promise<void>): this {
    // Added last, so that the help lists a command's own flags first.
    for (const option of sharedOptions) this.addOption(option);
    return this.action(async (...given: unknown[]) => {
      await withSession(this.opts<SessionFlags & OutputFlags>(), (session) => work(session, ...(given as never[])));
    });
  }
}

/** `usage` is the name and the arguments, as in "forget <name> <id>". */
export function clientCommand(parent: Command, usage: string, { summary, details, examples }: Help): ClientCommand {
  const [name, ...operands] = usage.split(" ");
  const command = new ClientCommand(name).copyInheritedSettings(parent);
  for (const operand of operands) {
    command.argument(operand, "", operand.includes("...") ? manyOperands : nonEmpty);
  }
  parent.addCommand(command);
  return command
    .summary(summary)
    .description(details === undefined ? `${summary}.` : `${summary}. ${details}`)
    .addHelpText("after", ["", "Examples:", ...examples.map((example) => `  ${example}`)].join("\n"));
}

const manyOperands = (text: string, earlier: unknown) => [...new Set([earlier ?? [], nonEmpty(text)].flat())];

/** Lets `waitcond --url URL list` mean `waitcond list --url URL`. */
export function withSharedFlagsLast(args: readonly string[]): string[] {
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
