import { Option, type Command } from "commander";
import { ApiError, type Client, type HandleSettings, type OwnedHandle } from "../../client/index.js";
import { clientCommand } from "../command.js";
import { CommandError } from "../failure.js";
import { addSettingOptions, readSettingFlags } from "../handle-flags.js";
import { printAnswer, type OutputFlags } from "../output.js";
import { dim, remark, type Line } from "../screen/text.js";
import { credentialLines, headline } from "../views/handle.js";

type Flags = Record<string, unknown> & OutputFlags & { reset?: boolean; reuse?: boolean };

export function register(program: Command): void {
  const command = clientCommand(program, "create [name]", {
    summary: "Create a handle, and show how to signal it",
    details:
      "By default it needs 1 success, or all of --expect, within 30m. A pending handle of that name keeps its token " +
      "and signals, and only the settings given change. One that has settled needs --reset or --reuse.",
    examples: [
      "waitcond create web --count 3 --timeout 10m",
      "waitcond create db --expect db-1,db-2 --start manual --label env=prod",
      "url=$(waitcond create web --reset --field signal_url)",
    ],
  });
  addSettingOptions(command);
  command
    .option("--reset", "if it exists, begin a new round with no signals and a new token")
    .addOption(new Option("--reuse", "if it has settled, keep its verdict, signals and token").conflicts("reset"))
    .asks(async ({ client, nowMs }, name: string | undefined, flags: Flags) => {
      const settings = await readSettingFlags(flags);
      const handle = await create(client, name, settings, flags);
      printAnswer(flags, handle, () => [headline(handle, nowMs()), ...credentialLines(handle), ...nextStep(handle)]);
      if (handle.state !== "pending" && !flags.reuse)
        remark(`With these settings, the signals that ${handle.name} already had have settled it.`);
      remarkOnKeptCount(handle, settings);
    });
}

/** On a new handle the same flags would wait for every id. */
function remarkOnKeptCount({ name, count, expect }: OwnedHandle, given: HandleSettings): void {
  const givesIdsAlone = given.expect !== undefined && given.count === undefined;
  if (givesIdsAlone && expect !== null && count < expect.length)
    remark(`${name} keeps its count, so it needs just ${count} of these ${expect.length}. Add --no-count to need all.`);
}

/** One request decides, so a handle cannot settle between a look at it and the change. */
async function create(
  client: Client,
  name: string | undefined,
  settings: HandleSettings,
  flags: Flags,
): Promise<OwnedHandle> {
  if (name === undefined) return client.createHandle(settings);
  try {
    return await client.patchHandle(name, settings, { create: true, reset: flags.reset, refuse_settled: !flags.reuse });
  } catch (cause) {
    if (!(cause instanceof ApiError && cause.code === "handle_settled")) throw cause;
    const fix = "Add --reset to begin a new round, or --reuse to keep the old one.";
    throw new CommandError(`${cause.message} A wait would give that old verdict at once. ${fix}`, { cause });
  }
}

function nextStep({ name, state, started_at }: OwnedHandle): Line[] {
  if (state !== "pending") return [];
  return ["", dim("Here, wait for it with:"), `  waitcond wait ${name}${started_at === null ? " --start" : ""}`];
}
