import { clip } from "./clip.js";

// eslint-disable-next-line no-control-regex -- the escape character is what a colour code begins with
const COLOUR_CODE = /\u001b\[[\d;]*m/g;
/** Control codes, line separators, and the marks that reorder text on screen. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** One UTF-16 unit, as JSON and YAML escape it. */
export const escapeUnit = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
const spellOut = (text: string) => text.replace(UNPRINTABLE, escapeUnit);

/** Senders' text made safe for a terminal: colours are dropped, and other control codes are spelled out. */
export function printable(text: string): string {
  return spellOut(text.replace(COLOUR_CODE, ""));
}

/** Senders' text as a bounded part of a line for people. */
export function oneLine(text: string, limit: number): string {
  const plain = text.replace(/\s+/g, " ").trim().replace(COLOUR_CODE, "");
  // Spelling out only lengthens a text, so what lies past the limit need not be looked at.
  return clip(spellOut(plain.slice(0, limit + 1)), limit);
}
