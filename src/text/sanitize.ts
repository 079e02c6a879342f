// Makes text from outside safe to show or pass on: bounded, free of secrets and control codes, and quoted.
import stripAnsi from "strip-ansi";

/** Cuts a text to `limit`, with "..." in place of the rest. It never leaves half a character. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return `${text.slice(0, limit - 3).replace(/[\ud800-\udbff]$/, "")}...`;
}

/** Every JWT begins with the encoding of `{"alg"` or `{"typ"`, so this also finds one that was cut short. */
const TOKEN = /eyJ(?:hbGci|0eXAi)[\w.-]*/g;
/** A key has no full stop, but a token that follows it with nothing between does. */
const API_KEY = /wck_[\w-]{8}[\w.-]*/g;

/** Hides tokens and API keys. Mask before cutting: a token that has lost its head can no longer be found. */
export function maskSecrets(text: string): string {
  return text.replace(TOKEN, "[token]").replace(API_KEY, "[key]");
}

export const TOKEN_BEGINNING = "eyJhbGci";
const KEY_BEGINNING = "wck_00000000";
const SECRET = new RegExp(`${TOKEN.source}|${API_KEY.source}`, "g");
/** The end of a text that the next piece could make a secret of. */
const UNFINISHED_SECRET = /(?:e(?:y(?:J\w{0,4})?)?|w(?:c(?:k(?:_[\w-]{0,7})?)?)?)$/;

/**
 * Masks one piece of a longer text, in which a secret may go on from the piece before. `carry` is what that piece gave.
 * Nothing is held back, so the few characters by which a secret is recognised may have been shown already.
 */
export function maskPiece(carry: string, piece: string): { text: string; carry: string } {
  const whole = carry + piece;
  let next = UNFINISHED_SECRET.exec(whole.slice(-KEY_BEGINNING.length))?.[0] ?? "";
  const masked = whole.replace(SECRET, (secret, at: number) => {
    const beginning = secret.startsWith("e") ? TOKEN_BEGINNING : KEY_BEGINNING;
    if (at + secret.length === whole.length) next = beginning;
    return maskSecrets(beginning);
  });
  const shown = maskSecrets(carry);
  return { text: masked.startsWith(shown) ? masked.slice(shown.length) : masked, carry: next };
}

/** Control codes, line separators, and the marks that reorder text on screen. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
/**
 * These codes can begin a terminal sequence too, but more often they are text that was decoded in the wrong charset.
 */
const C1_CONTROL = /[\u0080-\u009f]/g;

/** Escapes one UTF-16 unit as JSON and YAML do. */
export const escapeUnit = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Spells out each control code and drops nothing, so JSON text keeps its meaning. */
export const escapeControls = (text: string) => text.replace(UNPRINTABLE, escapeUnit);

/** These switch the character set. For the Linux console, screen and tmux, `tput sgr0` ends in one. */
// eslint-disable-next-line no-control-regex -- These codes are what it looks for.
const SHIFT = /[\u000e\u000f]/g;

/** Drops terminal sequences, such as colours, cursor movements, titles and links. */
const stripSequences = (text: string) =>
  (text.includes("\u001b") ? stripAnsi(text.replace(C1_CONTROL, escapeUnit)) : text).replace(SHIFT, "");

/**
 * Makes senders' text safe for a terminal: its sequences are dropped, and the control codes that remain are spelled
 * out.
 */
export function printable(text: string): string {
  return escapeControls(stripSequences(text));
}

/** Removes each character that a backspace takes back, as when a spinner turns. */
export function applyBackspaces(text: string): string {
  if (!text.includes("\b")) return text;
  const kept: string[] = [];
  for (const character of text) {
    if (character === "\b") kept.pop();
    else kept.push(character);
  }
  return kept.join("");
}

/** Makes senders' text a bounded part of a line for people. */
export function oneLine(text: string, limit: number): string {
  const plain = stripSequences(text).replace(/\s+/g, " ").trim();
  // Spelling out only lengthens a text, so what lies past the limit need not be looked at.
  return clip(escapeControls(plain.slice(0, limit + 1)), limit);
}

/** Makes an id a bounded part of a line. It keeps both ends, since those of one fleet mostly differ at the end. */
export function shortenId(id: string, limit: number): string {
  const whole = oneLine(id, Infinity);
  if (whole.length <= limit) return whole;
  const tail = whole.slice(-Math.floor(limit / 2)).replace(/^[\udc00-\udfff]/, "");
  return clip(whole, limit - tail.length) + tail;
}

const QUOTE_LIMIT_CHARACTERS = 64;

/** This is the only way in which a sender's text gets into a detail: masked, printable and short. */
export function quote(text: string): string {
  return `"${oneLine(maskSecrets(text), QUOTE_LIMIT_CHARACTERS)}"`;
}

/** Quotes any text as one word of a POSIX shell. */
export const shellQuote = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;
