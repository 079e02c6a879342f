// The commands that give a handle its settings, create and update. Their flags are made from the settings table.
import { Option, type Command } from "commander";
import { ApiError, type Client, type HandleSettings, type OwnedHandle } from "../../client/index.js";
import { formatSetting, settingRows, type SettingRow, type SettingValues } from "../../handles/settings/table.js";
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
function buildOption(row: SettingRow, help: string) {
  const option = new Option(row.flag, help);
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

/** The defaults are only told, since a flag that is left out must not change a handle that exists. */
function addSettingOptions<Args extends unknown[]>(command: Command<Args>): Command<Args> {
  for (const [name, row] of settingRows) {
    const usual = row.defaultHelp ?? formatSetting(row, row.default as SettingValues[typeof name]);
    command.addOption(
      buildOption(row, command.name() === "create" && usual !== null ? `${row.help} (default: ${usual})` : row.help),
    );
    if (name !== "expect") continue;
    command.addOption(
      new Option(
        "--expect-file <file>",
        "read the expected ids from a file, one a line; - is standard input",
      ).conflicts("expect"),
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
        "A handle is one thing to wait for: a number of machines, within a time limit. If a pending handle has " +
        "this name already, it keeps its token and signals, and only the settings given change. If it has settled, " +
        "add --reset or --reuse.",
      operands: { name: "the handle's name (default: one that the server chooses)" },
      examples: [
        "waitcond create web --count 3 --timeout 10m",
        "waitcond create db --expect db-1,db-2 --start manual --label env=prod",
        "url=$(waitcond create web --reset --field signal_url)",
      ],
    }),
  )
    .option("--reset", "if the handle exists, begin a new round with no signals and a new token")
    .addOption(
      new Option("--reuse", "if the handle has settled, keep its verdict, signals and token").conflicts("reset"),
    );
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
      details:
        "The settings that are not given stay as they are, and so do the handle's URL, token and signals. A " +
        "changed timeout runs from now. --label adds to the labels that it has.",
      examples: ["waitcond update web --count 5", "waitcond update web --timeout 1h --label owner=ops"],
    }),
  )
    .option("--remove-label <key>", "remove a label; repeatable", repeatable(parseNonEmpty))
    .option("--keep-successes", "with a lower --count: no machine has left, so every success stays valid");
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
