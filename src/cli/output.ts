// Prints an answer in the form that was asked for: for people, as JSON, or as one field.
import type { Page } from "../client/index.js";
import { formatJson, formatValue } from "../text/json.js";
import { clip, printable } from "../text/sanitize.js";
import { foldWord } from "./arguments.js";
import { CommandError } from "./errors.js";
import { print, printRemark, splitLines, type Line } from "./terminal/text.js";

export interface OutputFlags {
  json?: boolean;
  field?: string;
}

const NAMES_CHARACTERS = 500;

export const isForPrograms = ({ json, field }: OutputFlags) => json === true || field !== undefined;

/** A pipe gets text exactly, since a script may need every byte. A terminal gets it made safe. */
export function printValue(value: unknown): void {
  const text = value === null ? "" : formatValue(value);
  process.stdout.write(`${process.stdout.isTTY ? splitLines(text).map(printable).join("\n") : text}\n`);
}

function pickField(answer: unknown, field: string): unknown {
  const fields = Object.entries<unknown>(typeof answer === "object" ? { ...answer } : {});
  const found = fields.find(([name]) => name === field) ?? fields.find(([name]) => foldWord(name) === foldWord(field));
  if (found !== undefined) return found[1];
  const names = fields.map(([name]) => name).join(", ");
  throw new CommandError(`The answer has no field "${field}". It has ${clip(names, NAMES_CHARACTERS) || "none"}.`);
}

/** Prints one of several answers. As JSON it takes a single line. */
export function printEach(flags: OutputFlags, answer: unknown, forPeople: () => Line[], indent = 0): void {
  if (flags.field !== undefined) printValue(pickField(answer, flags.field));
  else if (flags.json) process.stdout.write(`${formatJson(answer, indent)}\n`);
  else print(forPeople());
}

export function printAnswer(flags: OutputFlags, answer: unknown, forPeople: () => Line[]): void {
  printEach(flags, answer, forPeople, 2);
}

/** `--field` gives a line for each item. */
export function printPage<Item>(
  flags: OutputFlags,
  page: Page<Item>,
  view: { lines: (items: Item[]) => Line[]; whenEmpty: string },
): void {
  const { items, next } = page;
  if (flags.field !== undefined) for (const item of items) printValue(pickField(item, flags.field));
  else printAnswer(flags, page, () => (items.length === 0 ? [] : view.lines(items)));
  if (items.length === 0 && !isForPrograms(flags)) printRemark(view.whenEmpty);
  if (next !== null && !flags.json) printRemark(`These are the first ${items.length}. Add --all for the rest.`);
}
