// Parses the values of flags, and reads the files that they name. An empty value is refused, since it is usually a
// shell variable that was not set.
import { readFile } from "node:fs/promises";
import { InvalidArgumentError } from "commander";
import { parseDuration } from "../text/time.js";
import { CommandError } from "./errors.js";

export function parseNonEmpty(text: string): string {
  if (text.trim() === "") throw new InvalidArgumentError("It is empty.");
  return text.trim();
}

export const wholeNumber = (least: number) => (text: string) => {
  if (/^\s*\d{1,15}\s*$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`Give a whole number, ${least} or more.`);
};

export function parseSeconds(text: string): number {
  const parsed = parseDuration(text);
  if (parsed === null) throw new InvalidArgumentError("Give seconds, or a duration such as 90s, 10m or 1h30m.");
  return parsed;
}

/** Lets a flag be repeated. */
export const repeatable =
  <Value>(read: (text: string) => Value) =>
  (text: string, earlier?: Value[] | false): Value[] => [...(earlier || []), read(text)];

/** Lets a flag be repeated, and hold several values with commas between. */
export const commaList =
  <Value>(read: (text: string) => Value) =>
  (text: string, earlier?: Value[] | false): Value[] => [
    ...(earlier || []),
    ...parseNonEmpty(text)
      .split(",")
      .map((part) => {
        if (part.trim() === "") throw new InvalidArgumentError("One of its parts is empty.");
        return read(part);
      }),
  ];

/** Fixed words match in any letter case, and with - for _. */
export const foldWord = (text: string) => text.trim().toLowerCase().replaceAll("-", "_");

export const oneOf =
  <const Word extends string>(words: readonly Word[]) =>
  (text: string): Word => {
    const word = words.find((candidate) => foldWord(candidate) === foldWord(text));
    if (word === undefined) throw new InvalidArgumentError(`Give one of ${words.join(", ")}.`);
    return word;
  };

export function parseLabel(text: string): [key: string, value: string] {
  const at = text.indexOf("=");
  const key = text.slice(0, Math.max(at, 0)).trim();
  if (key === "") throw new InvalidArgumentError("Write it as key=value.");
  return [key, text.slice(at + 1).trim()];
}

/** Reads a file that the user named, or standard input for "-". */
export async function readBytes(path: string): Promise<Buffer<ArrayBuffer>> {
  try {
    return path === "-" ? Buffer.concat((await process.stdin.toArray()) as Buffer[]) : await readFile(path);
  } catch (cause) {
    throw new CommandError(`Cannot read ${path}: ${(cause as Error).message}`, { cause });
  }
}

export async function readText(path: string): Promise<string> {
  const { legacyHookDecode } = await import("@exodus/bytes/encoding.js");
  return legacyHookDecode(await readBytes(path), "utf-8");
}
