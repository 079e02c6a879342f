// Parses answers and renders signals as JSON in which a whole number that a double would round, such as a 19-digit
// instance id, is a BigInt.
import type { SignalFields } from "./requests.js";

/** Such a number passes through JSON's own functions as a string with this in front. No sender can guess it. */
const MARK = `bigint${Math.random().toString(36).slice(2)}:`;
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, "g");
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

const isLongWhole = (token: string) => /^-?[1-9]\d{15,}$/.test(token) && !Number.isSafeInteger(Number(token));

export function parseWithBigInts(text: string): unknown {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  const marked = text.replace(STRING_OR_NUMBER, (token) => (isLongWhole(token) ? `"${MARK}${token}"` : token));
  if (marked.length === text.length) return JSON.parse(text);
  return JSON.parse(marked, (_, value: unknown) =>
    typeof value === "string" && value.startsWith(MARK) ? BigInt(value.slice(MARK.length)) : value,
  );
}

function stringifyWithBigInts(value: object): string {
  const text = JSON.stringify(value, (_, part: unknown) => (typeof part === "bigint" ? MARK + String(part) : part));
  return text.replace(MARKED, "$1");
}

/** Any other field may be a status in another spelling, which only the server can judge. */
const NEUTRAL_FIELDS = ["id", "reason", "data", "log"];

function hasNeutralFieldsAlone(text: string): boolean {
  try {
    const names = Object.keys(JSON.parse(text) as object);
    return names.length > 0 && names.every((name) => NEUTRAL_FIELDS.includes(name));
  } catch {
    return false;
  }
}

/**
 * The server does not take a missing status for a success, so the client adds one. It judges the text and not the
 * object, since `toJSON` may give a status that the object's own fields lack.
 */
export function renderSignal(fields: SignalFields | string): string {
  const text = typeof fields === "string" ? fields : stringifyWithBigInts(fields);
  // An Error, a promise or a class with private fields also becomes "{}", and is no success.
  if (text === "{}" && fields.constructor.name === "Object") return '{"status":"SUCCESS"}';
  return hasNeutralFieldsAlone(text) ? text.replace("{", '{"status":"SUCCESS",') : text;
}
