// The scripts in EC2's tags. Its agents search the text for each tag, so this is not read as XML.
import { lineAt } from "../text.js";
import { unusable } from "../wrapping.js";
import type { WindowsScript } from "./windows-agent.js";

/** A script, and the place in the userdata that its wrapper takes. */
export interface Slot extends Omit<WindowsScript, "codes"> {
  readonly isDetached: boolean;
  readonly start: number;
  readonly end: number;
  /** Writes a text that ends with a line end so that it can stand there. */
  readonly quote: (text: string) => string;
}

export const makeTagSlot = (language: Slot["language"], text: string, start: number, end: number): Slot => ({
  language,
  text,
  repeats: false,
  isDetached: false,
  start,
  end,
  quote: (wrapper) => `\n${wrapper}`,
});

const SETTING = /<\/(persist|detach|runAsLocalSystem|powershellArguments)>/;
const HINT = "Give at most one pair each of powershell and script tags, in lower case, with the other tags after them.";

const refuse = (detail: string) => unusable("unsupported_kind", detail, HINT);

/** Gives them in the order in which they run: batch first. */
export function findTaggedScripts(text: string): Slot[] {
  const slots: Slot[] = [];
  const seen = new Set<string>();
  const opening = /<(powershell|script)>/gi;
  for (let match = opening.exec(text); match !== null; match = opening.exec(text)) {
    const [, tag = ""] = match;
    const place = `The ${tag.toLowerCase()} tag on line ${lineAt(text, match.index)}`;
    const [start, end] = [opening.lastIndex, text.indexOf(`</${tag}>`, opening.lastIndex)];
    if (tag !== tag.toLowerCase()) throw refuse(`${place} has capitals, so EC2Launch may not run it.`);
    if (end === -1) throw refuse(`${place} is not closed, so EC2Launch would not run it.`);
    if (seen.has(tag)) throw refuse(`${place} is the second of its kind, and EC2's agents differ on which they run.`);
    const script = text.slice(start, end).replace(/^[ \t]*\n/, "");
    if (SETTING.test(script)) throw refuse(`${place} holds another of EC2's tags, which wrapping would hide.`);
    seen.add(tag);
    opening.lastIndex = end;
    if (script.trim() !== "") slots.push(makeTagSlot(tag === "script" ? "batch" : "powershell", script, start, end));
  }
  if (slots.length === 0) throw unusable("empty_script", "The userdata has EC2's tags, but no script in them.", HINT);
  const isOn = (tag: string) => new RegExp(`<${tag}>\\s*true\\s*</${tag}>`, "i").test(text);
  return slots
    .map((slot) => ({ ...slot, repeats: isOn("persist"), isDetached: isOn("detach") }))
    .sort((a, b) => Number(b.language === "batch") - Number(a.language === "batch"));
}
