import type { Command } from "commander";
import { serverSettings, type Given, type ServerSetting } from "../../config/settings.js";
import { StartError } from "../../problems/problem.js";
import { settingOption } from "../setting-option.js";

export function register(program: Command): void {
  const command = program.command("serve").description("Run the server");
  for (const [name, setting] of Object.entries<ServerSetting>(serverSettings)) {
    const help = setting.default === undefined ? setting.help : `${setting.help} (default: ${setting.default})`;
    command.addOption(settingOption(name, setting.value, help));
    if (setting.secret) command.addOption(settingOption(`${name}File`, "file", "the same, read from a file"));
  }
  command.addHelpText(
    "after",
    "\nExamples:\n  waitcond serve\n  waitcond serve --listen 0.0.0.0:8040 --public-url http://10.0.0.5:8040",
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
