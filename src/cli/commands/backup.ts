import type { Command } from "commander";
import type { Given } from "../../config/settings.js";
import { plural } from "../../text/wording.js";
import { nonEmpty } from "../arguments.js";
import { CommandError } from "../failure.js";
import { print } from "../screen/text.js";
import { settingOption } from "../setting-option.js";

async function backup(file: string, given: Given & { json?: true }): Promise<void> {
  if (file === "-") throw new CommandError("A backup cannot go to standard output. Name a new file.");
  const { readStorage } = await import("../../config/config.js");
  const { backUp } = await import("../../server/backup.js");
  const made = backUp(readStorage(given, process.env), file);
  const held = `${plural(made.handles, "handle")} and ${plural(made.signals, "signal")}`;
  print([given.json ? JSON.stringify(made) : `Backed up ${held} to ${made.file}`]);
}

export function register(program: Command): void {
  program
    .command("backup")
    .argument("<file>", "", nonEmpty)
    .summary("Back up a SQLite server, running or not")
    .description(
      "Write the SQLite database, as it is at one moment, to a new file. The server goes on meanwhile. " +
        "The admin key and WAITCOND_SECRET are not in it. For PostgreSQL, use pg_dump.",
    )
    .addOption(settingOption("dataDir", "folder", "the server's (default: waitcond in the XDG data folder)"))
    // Read only so as not to back up a file that a move to PostgreSQL has left behind.
    .addOption(settingOption("databaseUrl", "url", "").hideHelp())
    .addOption(settingOption("databaseUrlFile", "file", "").hideHelp())
    .option("--json", "print the file, its size and what it holds, as JSON")
    .addHelpText("after", "\nExamples:\n  waitcond backup --data-dir /var/lib/waitcond waitcond-$(date +%F).db")
    .action(backup);
}
