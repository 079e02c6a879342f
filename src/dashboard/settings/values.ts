// Converts a handle's settings between their values, the text of their fields, and the command's flags.
import type { HandleChanges } from "../../client/index.js";
import { settingRows, type SettingName, type SettingRow, type SettingValues } from "../../handles/settings/table.js";
import { formatDuration, parseDuration } from "../../text/time.js";
import type { CommandLine } from "../forms/cli-equivalent.js";
import { FieldError, type FieldTexts } from "../forms/field-errors.js";
import { formatLabels, formatList, parseLabels, parseList } from "../forms/lists.js";

type Labels = SettingValues["labels"];

/** A field that the user has touched. `base` is the setting's value at that moment. */
export interface Edit {
  readonly text: string;
  readonly base: unknown;
}

export type Edits = Partial<Record<SettingName, Edit>>;

export const defaultSettings = Object.fromEntries(
  settingRows.map(([name, row]) => [name, row.default]),
) as SettingValues;

export function formatFieldText({ kind }: SettingRow, value: unknown): string {
  if (value === null) return "";
  if (kind === "list") return formatList(value as string[]);
  if (kind === "labels") return formatLabels(value as Labels);
  if (kind === "integer" || typeof value !== "number") return (value as string | number | boolean).toString();
  // The short form rounds, and a field must read back as the same value.
  return parseDuration(formatDuration(value)) === value ? formatDuration(value) : String(value);
}

export const settingFields: FieldTexts = Object.fromEntries(
  settingRows.map(([name, row]) => {
    const { label, help, blank = formatFieldText(row, row.default) } = row.field;
    return [name, { label, help, placeholder: row.kind === "choice" ? undefined : blank }];
  }),
);

/** An empty field gives the default. Text that makes no sense stays text, for the server to refuse. */
function parseFieldText(row: SettingRow, typed: string): unknown {
  const text = typed.trim();
  if (text === "") return row.default;
  switch (row.kind) {
    case "integer":
      return /^(\d{1,15}|\d{1,3}(,\d{3})+)$/.test(text) ? Number(text.replaceAll(",", "")) : text;
    case "duration":
    case "durationOrForever":
      return parseDuration(text) ?? text.toLowerCase();
    case "boolean":
      return text === "true";
    case "list": {
      const items = parseList(text);
      return items.length === 0 ? null : items;
    }
    default:
      return text;
  }
}

/** Labels change one by one, so those that someone else has set meanwhile stay. */
function findLabelChanges({ text, base }: Edit): [string, unknown][] {
  const [before, after] = [base as Labels, parseLabels(text, base as Labels)];
  const added = Object.entries(after).filter(([key, value]) => before[key] !== value);
  const removed = Object.keys(before).filter((key) => !Object.hasOwn(after, key));
  const changes: [string, unknown][] = [];
  if (added.length > 0) changes.push(["add_labels", Object.fromEntries(added)]);
  if (removed.length > 0) changes.push(["remove_labels", removed]);
  return changes;
}

/** Gives just what differs from `current`, or the fault of a field that cannot be read. */
export function findChanges(edits: Edits, current: SettingValues): HandleChanges | FieldError {
  try {
    return Object.fromEntries(
      settingRows.flatMap(([name, row]): [string, unknown][] => {
        const edit = edits[name];
        if (edit === undefined) return [];
        if (row.kind === "labels") return findLabelChanges(edit);
        const value = parseFieldText(row, edit.text);
        const isSame =
          formatFieldText(row, current[name]) === edit.text || JSON.stringify(value) === JSON.stringify(current[name]);
        // A count that follows the ids would move with them, away from the one that was typed.
        const isPinned = name === "count" && value !== null && edits.expect !== undefined;
        return isSame && !isPinned ? [] : [[name, value]];
      }),
    );
  } catch (error) {
    if (error instanceof FieldError) return error;
    throw error;
  }
}

/** A longer list of ids goes through standard input. */
const IDS_IN_A_FLAG = 20;

export function toFlags(changes: HandleChanges): Pick<CommandLine, "options" | "input"> {
  const ids = changes.expect ?? [];
  const isPiped = ids.length > IDS_IN_A_FLAG || ids.some((id) => id.includes(","));
  const options = settingRows.flatMap(([name, row]) => {
    const flag = /--([\w-]+)/.exec(row.flag)?.[1] ?? name;
    if (row.kind === "labels")
      return Object.entries(changes.add_labels ?? {}).flatMap((pair) => [`--${flag}`, pair.join("=")]);
    const value = changes[name];
    if (value === undefined) return [];
    if (value === null || value === false) return [`--no-${flag}`];
    if (value === true) return [`--${flag}`];
    if (name === "expect" && isPiped) return ["--expect-file", "-"];
    return [`--${flag}`, Array.isArray(value) ? value.join(",") : formatFieldText(row, value)];
  });
  const removals = (changes.remove_labels ?? []).flatMap((key) => ["--remove-label", key]);
  return { options: [...options, ...removals], input: isPiped ? ids : undefined };
}
