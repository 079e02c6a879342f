import { clip } from "./clip.js";

// eslint-disable-next-line no-control-regex -- the escape character is what a colour code begins with
const COLOUR_CODE = /\u001b\[[\d;]*m/g;
/** Control codes, line separators, and the marks that reorder text on screen. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Senders' text made safe for a terminal: colours are dropped, and other control codes are spelled out. */
export function printable(text: string): string {
  return text
    .replace(COLOUR_CODE, "")
    .replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Senders' text as a bounded part of a line for people. */
export function oneLine(text: string, limit: number): string {
  return clip(printable(text.replace(/\s+/g, " ").trim()), limit);
}
