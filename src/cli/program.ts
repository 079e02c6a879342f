// The command as a whole: its subcommands, its help, and how it tells of an error.
import { Command, CommanderError } from "commander";
import { version } from "../config/version.js";
import { StartError } from "../problems/problem.js";
import { maskSecrets } from "../text/sanitize.js";
import { withSharedFlagsLast } from "./command.js";
import { register as backup } from "./commands/backup.js";
import { register as cancel } from "./commands/cancel.js";
import { register as copy } from "./commands/copy.js";
import { register as create } from "./commands/create.js";
import { register as data } from "./commands/data.js";
import { register as remove } from "./commands/delete.js";
import { register as events } from "./commands/events.js";
import { register as extend } from "./commands/extend.js";
import { register as forget } from "./commands/forget.js";
import { register as key } from "./commands/key.js";
import { register as list } from "./commands/list.js";
import { register as rejections } from "./commands/rejections.js";
import { register as reset } from "./commands/reset.js";
import { register as serve } from "./commands/serve.js";
import { register as show } from "./commands/show.js";
import { register as signal } from "./commands/signal.js";
import { register as signals } from "./commands/signals.js";
import { register as start } from "./commands/start.js";
import { register as token } from "./commands/token.js";
import { register as update } from "./commands/update.js";
import { register as userdata } from "./commands/userdata.js";
import { register as wait } from "./commands/wait.js";
import { register as webhook } from "./commands/webhook.js";
import { register as whoami } from "./commands/whoami.js";
import { CommandError, exitCodes } from "./failure.js";
import { print } from "./screen/text.js";

/** In the order of the help. */
const commands: Record<string, ((program: Command) => void)[]> = {
  "Run a server:": [serve, backup, copy],
  "Wait for machines:": [create, userdata, token, wait, data],
  "See what happened:": [list, show, signals, rejections, events],
  "Step in:": [signal, update, start, extend, cancel, forget, reset, remove],
  "Administer:": [key, webhook, whoami],
};

const EXAMPLES = `
Examples:
  waitcond serve
  waitcond create web --count 3 --timeout 10m
  waitcond wait web

Commands find the local server by themselves. For another, set WAITCOND_URL and
WAITCOND_API_KEY. Each command has more under --help.`;

export function complain(message: string): void {
  print([`waitcond: ${maskSecrets(message)}`], process.stderr);
}

export function buildProgram(): Command {
  const program = new Command("waitcond")
    .description("Wait until machines report SUCCESS or FAILURE.")
    .version(version)
    .enablePositionalOptions()
    .exitOverride()
    // Every command has options, and saying so would push the summaries off the line.
    .configureHelp({
      subcommandTerm: (command) => `${command.name()} ${command.usage().replace("[options]", "").trim()}`,
    })
    .configureOutput({
      outputError: (text) =>
        complain(
          text
            .replace(/^error: /, "")
            .trim()
            .replaceAll("\n", " "),
        ),
    })
    .addHelpText("after", EXAMPLES);

  for (const [heading, group] of Object.entries(commands)) {
    program.commandsGroup(heading);
    for (const register of group) register(program);
  }
  program.helpCommand("help [command]", "Show a command's flags and examples");
  return program;
}

/** Sets the exit code, and throws nothing. */
export async function runProgram(program: Command, args: readonly string[]): Promise<void> {
  try {
    await program.parseAsync(withSharedFlagsLast(args), { from: "user" });
  } catch (error) {
    if (error instanceof CommandError || error instanceof StartError) complain(error.message);
    else if (!(error instanceof CommanderError)) console.error(error);
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : exitCodes.couldNotAsk;
  }
}
