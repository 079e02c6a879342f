// Readers for the values of flags. An empty value is refused: it is usually a shell variable that was not set.
import { InvalidArgumentError } from "commander";
import { parseDuration } from "../text/time.js";

export function nonEmpty(text: string): string {
  if (text.trim() === "") throw new InvalidArgumentError("It is empty.");
  return text.trim();
}

export const wholeNumber = (least: number) => (text: string) => {
  if (/^\s*\d{1,15}\s*$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`Give a whole number, ${least} or more.`);
};

export function seconds(text: string): number {
  const parsed = parseDuration(text);
  if (parsed === null) throw new InvalidArgumentError("Give seconds, or a duration such as 90s, 10m or 1h30m.");
  return parsed;
}

/** For a flag that may be repeated. */
export const each =
  <Value>(read: (text: string) => Value) =>
  (text: string, earlier?: Value[] | false): Value[] => [...(earlier || []), read(text)];

/** For a flag that may be repeated, and may hold several values with commas between. */
export const commaList =
  <Value>(read: (text: string) => Value) =>
  (text: string, earlier?: Value[] | false): Value[] => [
    ...(earlier || []),
    ...nonEmpty(text)
      .split(",")
      .map((part) => {
        if (part.trim() === "") throw new InvalidArgumentError("One of its parts is empty.");
        return read(part);
      }),
  ];

/** Fixed words match in any letter case, and with - for _. */
export const fold = (text: string) => text.trim().toLowerCase().replaceAll("-", "_");

export const oneOf =
  <const Word extends string>(words: readonly Word[]) =>
  (text: string): Word => {
    const word = words.find((candidate) => fold(candidate) === fold(text));
    if (word === undefined) throw new InvalidArgumentError(`Give one of ${words.join(", ")}.`);
    return word;
  };

export function labelPair(text: string): [key: string, value: string] {
  const at = text.indexOf("=");
  const key = text.slice(0, Math.max(at, 0)).trim();
  if (key === "") throw new InvalidArgumentError("Write it as key=value.");
  return [key, text.slice(at + 1).trim()];
}
