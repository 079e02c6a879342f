// The commands that give a handle its settings, create and update. Their flags are made from the settings table.
import { Option, type Command } from "commander";
import { ApiError, type Client, type HandleSettings, type OwnedHandle } from "../../client/index.js";
import { settingRows, type SettingRow } from "../../handles/settings/table.js";
import {
  commaList,
  oneOf,
  parseLabel,
  parseNonEmpty,
  parseSeconds,
  readText,
  repeatable,
  wholeNumber,
} from "../arguments.js";
import { addClientCommand, setAction } from "../command.js";
import { CommandError } from "../errors.js";
import { printAnswer } from "../output.js";
import { suggest } from "../suggest.js";
import { dim, printRemark, type Line } from "../terminal/text.js";
import { renderCredentials, renderHeadline } from "../views/handle.js";

/** The server checks the upper bounds, so that a newer one can raise them. */
function buildOption(row: SettingRow) {
  const option = new Option(row.flag, row.help);
  switch (row.kind) {
    case "integer":
      return option.argParser(wholeNumber(row.min));
    case "duration":
      return option.argParser(parseSeconds);
    case "durationOrForever":
      return option.argParser((text) => (text.trim().toLowerCase() === "forever" ? "forever" : parseSeconds(text)));
    case "boolean":
      return option;
    case "choice":
      return option.argParser(oneOf(row.choices));
    case "list":
      return option.argParser(commaList(parseNonEmpty));
    case "labels":
      return option.argParser(repeatable(parseLabel));
  }
}

function addSettingOptions<Args extends unknown[]>(command: Command<Args>): Command<Args> {
  for (const [name, row] of settingRows) {
    command.addOption(buildOption(row));
    if (name !== "expect") continue;
    command.addOption(
      new Option("--expect-file <file>", "the same, one id a line; - for standard input").conflicts("expect"),
    );
  }
  for (const [, { flag, negatedHelp }] of settingRows) {
    if (negatedHelp !== undefined) command.option(`--no-${new Option(flag).name()}`, negatedHelp);
  }
  return command;
}

async function readIds(path: string): Promise<string[]> {
  const ids = (await readText(path)).split(/[\r\n]/).flatMap((line) => line.trim() || []);
  if (ids.length === 0) throw new CommandError(`${path === "-" ? "Standard input" : path} lists no ids.`);
  return ids;
}

function toSettingValue({ kind }: SettingRow, parsed: unknown): unknown {
  // Commander gives false for a --no- flag.
  if (parsed === false && kind !== "boolean") return null;
  return kind === "labels" ? Object.fromEntries(parsed as [string, string][]) : parsed;
}

/** Gives just the settings whose flags were given, so that the others stay as they are. */
async function readSettingFlags(given: object): Promise<HandleSettings> {
  // Flags that are added in a loop have no inferred types.
  const flags: Record<string, unknown> = { ...given };
  const settings: HandleSettings = Object.fromEntries(
    settingRows.flatMap(([name, row]) => {
      const parsed = flags[new Option(row.flag).attributeName()];
      return parsed === undefined ? [] : [[name, toSettingValue(row, parsed)]];
    }),
  );
  return typeof flags.expectFile === "string" ? { ...settings, expect: await readIds(flags.expectFile) } : settings;
}

export function addCreateCommand(program: Command): void {
  const command = addSettingOptions(
    addClientCommand(program, "create [name]", {
      summary: "Create a handle, and show how to signal it",
      details:
        "By default it needs 1 success, or all of --expect, within 30m. A pending handle of that name keeps its token " +
        "and signals, and only the settings given change. One that has settled needs --reset or --reuse.",
      examples: [
        "waitcond create web --count 3 --timeout 10m",
        "waitcond create db --expect db-1,db-2 --start manual --label env=prod",
        "url=$(waitcond create web --reset --field signal_url)",
      ],
    }),
  )
    .option("--reset", "if it exists, begin a new round with no signals and a new token")
    .addOption(new Option("--reuse", "if it has settled, keep its verdict, signals and token").conflicts("reset"));
  setAction(command, async ({ client, nowMs }, name, flags) => {
    const settings = await readSettingFlags(flags);
    const handle = await createOrUpdate(client, name, settings, flags);
    printAnswer(flags, handle, () => [
      renderHeadline(handle, nowMs()),
      ...renderCredentials(handle),
      ...renderNextStep(handle),
    ]);
    if (handle.state !== "pending" && !flags.reuse)
      printRemark(`With these settings, the signals that ${handle.name} already had have settled it.`);
    remarkOnKeptCount(handle, settings);
  });
}

/** On a new handle the same flags would wait for every id. */
function remarkOnKeptCount({ name, count, expect }: OwnedHandle, given: HandleSettings): void {
  const givesIdsAlone = given.expect !== undefined && given.count === undefined;
  if (givesIdsAlone && expect !== null && count < expect.length)
    printRemark(
      `${name} keeps its count, so it needs just ${count} of these ${expect.length}. Add --no-count to need all.`,
    );
}

/** One request decides, so a handle cannot settle between a look at it and the change. */
async function createOrUpdate(
  client: Client,
  name: string | undefined,
  settings: HandleSettings,
  flags: { reset?: true; reuse?: true },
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

function renderNextStep({ name, state, started_at }: OwnedHandle): Line[] {
  if (state !== "pending") return [];
  return ["", dim("Here, wait for it with:"), `  ${suggest(`wait ${name}${started_at === null ? " --start" : ""}`)}`];
}

export function addUpdateCommand(program: Command): void {
  const command = addSettingOptions(
    addClientCommand(program, "update <name>", {
      summary: "Change some of a handle's settings",
      details: "Its URL, token and signals stay. A changed timeout runs from now.",
      examples: ["waitcond update web --count 5", "waitcond update web --timeout 1h --label owner=ops"],
    }),
  )
    .option("--remove-label <key>", "take a label off; repeatable", repeatable(parseNonEmpty))
    .option("--keep-successes", "a lower --count does not mean that machines have left");
  setAction(command, async ({ client, nowMs }, name, flags) => {
    const { labels, ...settings } = await readSettingFlags(flags);
    const changes = { ...settings, add_labels: labels, remove_labels: flags.removeLabel };
    if (Object.values(changes).every((value) => value === undefined)) {
      throw new CommandError('Give a setting to change, such as --count or --timeout. See "waitcond update --help".');
    }
    const handle = await client.patchHandle(name, changes, { keep_successes: flags.keepSuccesses });
    printAnswer(flags, handle, () => [renderHeadline(handle, nowMs())]);
  });
}
