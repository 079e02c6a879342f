// The commands that run a server or work on its database: serve, backup and copy. Each loads the server's code only
// when it runs.
import { Option, type Command } from "commander";
import { locateDataFiles } from "../../config/data-folder.js";
import { serverSettings, toFlagName, toVariableName, type Given, type ServerSetting } from "../../config/settings.js";
import { StartError } from "../../problems/problem.js";
import { plural } from "../../text/wording.js";
import { parseNonEmpty } from "../arguments.js";
import { formatExamples } from "../command.js";
import { CommandError } from "../errors.js";
import { print } from "../terminal/text.js";

/** Makes a setting of the server both a flag and a variable. */
const buildServerOption = (name: string, value: string, help: string) =>
  new Option(`${toFlagName(name)} <${value}>`, help).env(toVariableName(name));

export function addServeCommand(program: Command): void {
  const command = program
    .command("serve")
    .summary("Run the server")
    .description(
      "Run the server. It keeps its data in SQLite unless --database-url is given. " +
        "Machines must be able to reach it at its public URL. Each flag can also be set by its variable.",
    );
  for (const [name, setting] of Object.entries<ServerSetting>(serverSettings)) {
    const help = setting.default === undefined ? setting.help : `${setting.help} (default: ${setting.default})`;
    command.addOption(buildServerOption(name, setting.value, help));
    if (setting.secret)
      command.addOption(buildServerOption(`${name}File`, "file", `read ${toFlagName(name)} from a file`));
  }
  command.addHelpText(
    "after",
    formatExamples(["waitcond serve", "waitcond serve --listen 0.0.0.0:8040 --public-url http://10.0.0.5:8040"]),
  );
  command.action(async (given: Given) => {
    const { runServer } = await import("../../server/run.js");
    try {
      await runServer(given);
    } catch (error) {
      if (!(error instanceof StartError)) throw error;
      process.stderr.write(`waitcond: ${error.message}\n`);
      process.exitCode = 1;
    }
  });
}

async function runBackup(file: string, given: Given & { json?: true }): Promise<void> {
  if (file === "-") throw new CommandError("A backup cannot go to standard output. Name a new file.");
  const { readStorage } = await import("../../config/config.js");
  const { backUp } = await import("../../server/backup.js");
  const made = backUp(readStorage(given, process.env), file);
  const held = `${plural(made.handles, "handle")} and ${plural(made.signals, "signal")}`;
  print([given.json ? JSON.stringify(made) : `Backed up ${held} to ${made.file}`]);
}

export function addBackupCommand(program: Command): void {
  program
    .command("backup")
    .argument("<file>", "the file to write, which must not exist yet", parseNonEmpty)
    .summary("Back up a SQLite server, running or not")
    .description(
      "Write the SQLite database, as it is at one moment, to a new file. The server can keep running. " +
        "The admin key and WAITCOND_SECRET are not in the backup. For PostgreSQL, use pg_dump.",
    )
    .addOption(
      buildServerOption("dataDir", "folder", "the server's data folder (default: waitcond in the XDG data folder)"),
    )
    // These are read only so as not to back up a file that a move to PostgreSQL has left behind.
    .addOption(buildServerOption("databaseUrl", "url", "").hideHelp())
    .addOption(buildServerOption("databaseUrlFile", "file", "").hideHelp())
    .option("--json", "print the file, its size and what it holds, as JSON")
    .addHelpText("after", formatExamples(["waitcond backup --data-dir /var/lib/waitcond waitcond-$(date +%F).db"]))
    .action(runBackup);
}

async function runCopy(given: Given & { json?: true }): Promise<void> {
  const { readStorage } = await import("../../config/config.js");
  const { copyToPostgres } = await import("../../server/copy.js");
  const storage = readStorage(given, process.env);
  const rows = await copyToPostgres(storage);
  if (given.json) {
    print([JSON.stringify({ rows })]);
    return;
  }
  print([
    `Copied ${plural(rows.handles ?? 0, "handle")}, ${plural(rows.signals ?? 0, "signal")} and all that goes with them.`,
    "Start the nodes with the old server's WAITCOND_PUBLIC_URL and WAITCOND_SECRET, and its tokens stay good.",
    `They also need WAITCOND_ADMIN_KEY. If the old server made its own, it is in ${locateDataFiles(storage.dataFolder).adminKey}.`,
  ]);
}

export function addCopyCommand(program: Command): void {
  program
    .command("copy")
    .summary("Copy a SQLite server's data into PostgreSQL")
    .description("Copy a stopped SQLite server's data into a new PostgreSQL database. Tokens and API keys stay valid.")
    .addOption(
      buildServerOption(
        "dataDir",
        "folder",
        "the SQLite server's data folder (default: waitcond in the XDG data folder)",
      ),
    )
    .addOption(buildServerOption("databaseUrl", "url", "the postgres:// URL of an empty database"))
    .addOption(buildServerOption("databaseUrlFile", "file", "read --database-url from a file"))
    .option("--json", "print the number of rows in each table, as JSON")
    .addHelpText("after", formatExamples(["waitcond copy --database-url postgres://waitcond@db.example/waitcond"]))
    .action(runCopy);
}
