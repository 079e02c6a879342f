// JSON in which a whole number that a double would round, such as a 19-digit instance id, is a BigInt.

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

export function stringifyWithBigInts(value: object): string {
  const text = JSON.stringify(value, (_, part: unknown) => (typeof part === "bigint" ? MARK + String(part) : part));
  return text.replace(MARKED, "$1");
}
