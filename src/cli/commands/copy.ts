import type { Command } from "commander";
import { dataFiles } from "../../config/data-folder.js";
import type { Given } from "../../config/settings.js";
import { plural } from "../../text/wording.js";
import { print } from "../screen/text.js";
import { settingOption } from "../setting-option.js";

async function copy(given: Given & { json?: true }): Promise<void> {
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
    `They also need WAITCOND_ADMIN_KEY. If the old server made its own, it is in ${dataFiles(storage.dataFolder).adminKey}.`,
  ]);
}

export function register(program: Command): void {
  program
    .command("copy")
    .summary("Copy a SQLite server's data into PostgreSQL")
    .description("Copy a stopped SQLite server's data into a new PostgreSQL database. Tokens and API keys stay good.")
    .addOption(settingOption("dataDir", "folder", "the SQLite server's (default: waitcond in the XDG data folder)"))
    .addOption(settingOption("databaseUrl", "url", "postgres://... of an empty database"))
    .addOption(settingOption("databaseUrlFile", "file", "the same, read from a file"))
    .option("--json", "print the number of rows in each table, as JSON")
    .addHelpText("after", "\nExamples:\n  waitcond copy --database-url postgres://waitcond@db.example/waitcond")
    .action(copy);
}
