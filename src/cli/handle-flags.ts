// The flags of `create` and `update` that give a handle's settings, made from the settings table.
import { Option, type Command } from "commander";
import type { HandleSettings } from "../client/index.js";
import { settingRows, type SettingRow } from "../handles/settings-table.js";
import { commaList, each, labelPair, nonEmpty, oneOf, seconds, wholeNumber } from "./arguments.js";
import { CommandError } from "./failure.js";
import { readText } from "./files.js";

/** The server checks the upper bounds, so that a newer one can raise them. */
function buildOption(row: SettingRow): Option {
  const option = new Option(row.flag, row.help);
  switch (row.kind) {
    case "integer":
      return option.argParser(wholeNumber(row.min));
    case "duration":
      return option.argParser(seconds);
    case "durationOrForever":
      return option.argParser((text) => (text.trim().toLowerCase() === "forever" ? "forever" : seconds(text)));
    case "boolean":
      return option;
    case "choice":
      return option.argParser(oneOf(row.choices));
    case "list":
      return option.argParser(commaList(nonEmpty));
    case "labels":
      return option.argParser(each(labelPair));
  }
}

export function addSettingOptions(command: Command): void {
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
export async function readSettingFlags(flags: Record<string, unknown>): Promise<HandleSettings> {
  const settings: HandleSettings = Object.fromEntries(
    settingRows.flatMap(([name, row]) => {
      const parsed = flags[new Option(row.flag).attributeName()];
      return parsed === undefined ? [] : [[name, toSettingValue(row, parsed)]];
    }),
  );
  return typeof flags.expectFile === "string" ? { ...settings, expect: await readIds(flags.expectFile) } : settings;
}
