import type { Command } from "commander";
import type { UserdataQuery } from "../../client/index.js";
import { nonEmpty, oneOf } from "../arguments.js";
import { clientCommand } from "../command.js";
import { readBytes, readText } from "../files.js";
import { isForPrograms, printAnswer, type OutputFlags } from "../output.js";

type Flags = OutputFlags & { format?: UserdataQuery["format"]; id?: string; caFile?: string };

export function register(program: Command): void {
  clientCommand(program, "userdata <name> <file>", {
    summary: "Wrap a boot script so that it always reports",
    details: "The result holds a token. Give - as the file to read standard input.",
    examples: [
      "waitcond userdata web setup.sh > user-data",
      "waitcond userdata web setup.sh --format cloud-config --id web-1",
      "waitcond userdata win10 setup.ps1",
    ],
  })
    .option(
      "-f, --format <format>",
      "sh, powershell or cloud-config (default: powershell for a .ps1 file, else sh)",
      oneOf(["sh", "powershell", "cloud-config"]),
    )
    .option("--id <id>", "the id to report as", nonEmpty)
    .option("--ca-file <file>", "a private certificate authority for the machine to trust, in PEM")
    .asks(async ({ client }, name: string, file: string, flags: Flags) => {
      const { id, format = /\.ps1$/i.test(file) ? "powershell" : "sh" } = flags;
      const ca = flags.caFile === undefined ? undefined : await readText(flags.caFile);
      const userdata = await client.wrapUserdata(name, await readBytes(file), { format, id, ca });
      if (isForPrograms(flags)) printAnswer(flags, { format, userdata }, () => []);
      else process.stdout.write(userdata);
    });
}
