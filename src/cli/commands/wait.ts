import type { Command } from "commander";
import { nonEmpty, seconds } from "../arguments.js";
import { clientCommand } from "../command.js";
import { waitForAll, type WaitFlags } from "../wait/run.js";

export function register(program: Command): void {
  clientCommand(program, "wait <name...>", {
    summary: "Wait until handles settle",
    details:
      "Signals and refusals are shown as they come. Exits 0 when all have succeeded, 1 on a failure or " +
      "cancellation, 124 on a timeout, and 2 when it could not ask.",
    examples: [
      "waitcond wait web && ./deploy.sh",
      "waitcond wait web db --start",
      "waitcond wait cluster --id leader --json",
    ],
  })
    .option("--start", "first start a held clock, or reopen a handle that ended badly")
    .option("--id <id>", "wait for this one machine's result", nonEmpty)
    .option("-t, --timeout <duration>", "give up after this long with 124, and leave the handle as it is", seconds)
    .option("--retry-for <duration>", "how long the server may be down (default: 10m, once it has answered)", seconds)
    .option("-q, --quiet", "show only the verdict")
    .asks(async (session, names: string[], flags: WaitFlags) => {
      process.exitCode = await waitForAll(session, names, flags);
    });
}
