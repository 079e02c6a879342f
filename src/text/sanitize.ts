// Makes text from outside safe to show or pass on: bounded, free of secrets and control codes, and quoted.

/** The first characters of a text, with "..." in place of the rest. Never longer than `limit`, never half a character. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return `${text.slice(0, limit - 3).replace(/[\ud800-\udbff]$/, "")}...`;
}

/** Every JWT begins with the encoding of `{"alg"` or `{"typ"`, so this also finds one that was cut short. */
const TOKEN = /eyJ(?:hbGci|0eXAi)[\w.-]*/g;
const API_KEY = /wck_[\w-]{8,}/g;

/** Hides tokens and API keys. Mask before cutting: a token that has lost its head can no longer be found. */
export function maskSecrets(text: string): string {
  return text.replace(TOKEN, "[token]").replace(API_KEY, "[key]");
}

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

const QUOTE_LIMIT_CHARACTERS = 64;

/** The only way in which a sender's text gets into a detail: masked, printable and short. */
export function quote(text: string): string {
  return `"${oneLine(maskSecrets(text), QUOTE_LIMIT_CHARACTERS)}"`;
}

/** Any text as one word of a POSIX shell. */
export const shellQuote = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;
