// Reads lists as people paste them, and writes them so that they read back the same.
import { escapeControls } from "../../text/sanitize.js";
import { FieldError } from "./field-errors.js";

export const splitLines = (text: string) => text.split(/[\r\n]/).flatMap((line) => line.trim() || []);

/** An item in double quotes, or one that runs to the next separator. */
const ITEM = /"((?:[^"\r\n]|"")*)"(?= *(?:[,\t\r\n]|$))|[^,\s][^,\t\r\n]*/g;

/**
 * Items have commas, tabs or line ends between them, or spaces if there is none of those. One that holds a separator
 * stands in double quotes, as in CSV. A JSON list of plain items is read too.
 */
export function parseList(pasted: string): string[] {
  const text = pasted.trim().replace(/^\[\s*("[^]*)\]$/, "$1");
  if (!/[",\t\r\n]/.test(text)) return text.match(/\S+/g) ?? [];
  return [...text.matchAll(ITEM)].flatMap(([whole, quoted]) => (quoted?.replaceAll('""', '"') ?? whole).trim() || []);
}

export const formatList = (items: readonly string[]) =>
  items.map((item) => (/[",\s]|^\[/.test(item) ? `"${item.replaceAll('"', '""')}"` : item)).join("\n");

type Labels = Readonly<Record<string, string>>;

const formatLabel = (pair: readonly string[]) => escapeControls(pair.join("="));

export const formatLabels = (labels: Labels) => Object.entries(labels).map(formatLabel).join("\n");

/** A line that shows one of the `known` labels stands for that label, whatever commas or control codes it holds. */
export function parseLabels(text: string, known: Labels): Labels {
  const shown = new Map(Object.entries(known).map((pair) => [formatLabel(pair).trim(), pair]));
  const pairs = splitLines(text).flatMap((line) => {
    const pair = shown.get(line);
    // A comma ends a label only where another begins.
    return pair === undefined
      ? line
          .replace(/,$/, "")
          .split(/,(?=\s*[^\s,=]+\s*=)/)
          .map(parseLabel)
      : [pair];
  });
  return Object.fromEntries(pairs);
}

function parseLabel(text: string): [string, string] {
  const at = text.indexOf("=");
  if (at === -1) throw new FieldError("labels", `Write "${escapeControls(text)}" as key=value.`);
  return [text.slice(0, at).trim(), text.slice(at + 1).trim()];
}
