import type { Command } from "commander";
import type { OwnedHandle } from "../../client/index.js";
import { clientCommand } from "../command.js";
import { addHandleOptions, settingsOf, type HandleFlags } from "../handle-flags.js";
import { printAnswer, type OutputFlags } from "../output.js";
import { dim, remark, type Line } from "../screen/text.js";
import { credentialLines, headline } from "../views/handle.js";

export function register(program: Command): void {
  const command = clientCommand(program, "create [name]", {
    summary: "Create a handle, and show how to signal it",
    details:
      "Safe to repeat: a handle of that name keeps its token and signals, and is brought to these settings, with " +
      "defaults for the rest. By default it needs 1 success, or all of --expect, within 30m.",
    examples: [
      "waitcond create web --count 3 --timeout 10m",
      "waitcond create db --expect db-1,db-2 --start manual --label env=prod",
      "url=$(waitcond create web --field signal_url)",
    ],
  });
  addHandleOptions(command).asks(
    async ({ client, nowMs }, name: string | undefined, flags: HandleFlags & OutputFlags) => {
      const settings = await settingsOf(flags);
      const handle = await (name === undefined ? client.createHandle(settings) : client.putHandle(name, settings));
      printAnswer(flags, handle, () => [headline(handle, nowMs()), ...credentialLines(handle), ...nextStep(handle)]);
      // Otherwise a wait would return the old verdict at once, to a script that expects a new one.
      if (handle.state !== "pending" && !flags.json) {
        remark(`${handle.name} had settled already. For a new round, run "waitcond reset ${handle.name}".`);
      }
    },
  );
}

function nextStep({ name, state, started_at }: OwnedHandle): Line[] {
  if (state !== "pending") return [];
  return ["", dim("Here, wait for it with:"), `  waitcond wait ${name}${started_at === null ? " --start" : ""}`];
}
