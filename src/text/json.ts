// Reads and writes JSON that keeps every number as it was written, such as a 19-digit instance id in a signal's data,
// and sizes up JSON before it is parsed.
import { escapeControls } from "./sanitize.js";

/** A number that a double would change travels as a string with this in front. No sender can guess it. */
const MARK = `number${Math.random().toString(36).slice(2)}:`;
const MARKED = new RegExp(`"${MARK}([^"]+)"`, "g");
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/g;

export function parseJson(text: string): unknown {
  const isKept = (token: string) => token.startsWith('"') || String(Number(token)) === token;
  return JSON.parse(text.replace(STRING_OR_NUMBER, (token) => (isKept(token) ? token : `"${MARK}${token}"`)));
}

/**
 * The text is safe for a terminal: JSON.stringify leaves some control codes as they are, and their escapes mean the
 * same.
 */
export function formatJson(value: unknown, indent = 0): string {
  return JSON.stringify(value, null, indent).replace(MARKED, "$1").split("\n").map(escapeControls).join("\n");
}

/** Gives text as it is, and any other value as JSON. */
export function formatValue(value: unknown, indent = 0): string {
  return typeof value === "string" && !value.startsWith(MARK) ? value : formatJson(value, indent);
}

/**
 * Estimates how many values a JSON text holds, without building any. Parsing costs by the value, not by the byte:
 * a few MiB of brackets become hundreds in memory.
 */
export function countJsonValues(text: string): number {
  let count = 1;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') {
      for (at++; at < text.length && text[at] !== '"'; at++) if (text[at] === "\\") at++;
    } else if (character === "," || character === "[" || character === "{") {
      count++;
    }
  }
  return count;
}
