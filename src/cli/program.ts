// Builds the command as a whole: its subcommands, its help, and how it reports an error.
import { Command, CommanderError } from "commander";
import { version } from "../config/version.js";
import { StartError } from "../problems/problem.js";
import { maskSecrets } from "../text/sanitize.js";
import { moveSharedFlagsLast } from "./command.js";
import { addBackupCommand, addCopyCommand, addServeCommand } from "./commands/server.js";
import {
  addCancelCommand,
  addDeleteCommand,
  addExtendCommand,
  addForgetCommand,
  addResetCommand,
  addRevokeCommand,
  addStartCommand,
} from "./commands/lifecycle.js";
import { addCreateCommand, addUpdateCommand } from "./commands/configure.js";
import {
  addDataCommand,
  addEventsCommand,
  addRejectionsCommand,
  addShowCommand,
  addSignalsCommand,
} from "./commands/inspect.js";
import { addDoctorCommand } from "./commands/doctor.js";
import { addKeyCommands, addWhoamiCommand } from "./commands/keys.js";
import { addListCommand } from "./commands/list.js";
import { addLogsCommand } from "./commands/logs.js";
import { addMachinesCommand } from "./commands/machines.js";
import { addSignalCommand, addTokenCommand } from "./commands/signal.js";
import { addUserdataCommands } from "./commands/userdata.js";
import { addWaitCommand } from "./commands/wait.js";
import { addWebhookCommands } from "./commands/webhooks.js";
import { CommandError, exitCodes } from "./errors.js";
import { print } from "./terminal/text.js";

/** The commands stand under their headings, in the order of the help. */
const commands: Record<string, ((program: Command) => void)[]> = {
  "Run a server:": [addServeCommand, addDoctorCommand, addBackupCommand, addCopyCommand],
  "Wait for machines:": [addCreateCommand, addUserdataCommands, addTokenCommand, addWaitCommand, addDataCommand],
  "See what happened:": [
    addListCommand,
    addShowCommand,
    addMachinesCommand,
    addLogsCommand,
    addSignalsCommand,
    addRejectionsCommand,
    addEventsCommand,
  ],
  "Step in:": [
    addSignalCommand,
    addUpdateCommand,
    addStartCommand,
    addExtendCommand,
    addCancelCommand,
    addForgetCommand,
    addRevokeCommand,
    addResetCommand,
    addDeleteCommand,
  ],
  "Administer:": [addKeyCommands, addWebhookCommands, addWhoamiCommand],
};

const EXAMPLES = `
Examples:
  waitcond serve
  waitcond create web --count 3 --timeout 10m
  waitcond wait web

Commands find the local server by themselves. For another, set WAITCOND_URL and
WAITCOND_API_KEY. Each command has more under --help.`;

export function printError(message: string): void {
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
        printError(
          text
            .replace(/^error: /, "")
            .trim()
            .replaceAll("\n", " "),
        ),
    })
    .addHelpText("after", EXAMPLES);

  for (const [heading, group] of Object.entries(commands)) {
    program.commandsGroup(heading);
    for (const addCommand of group) addCommand(program);
  }
  program.helpCommand("help [command]", "Show a command's flags and examples");
  return program;
}

/** Sets the exit code, and throws nothing. */
export async function runProgram(program: Command, args: readonly string[]): Promise<void> {
  try {
    await program.parseAsync(moveSharedFlagsLast(args), { from: "user" });
  } catch (error) {
    if (error instanceof CommandError || error instanceof StartError) printError(error.message);
    else if (!(error instanceof CommanderError)) console.error(error);
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : exitCodes.couldNotAsk;
  }
}
