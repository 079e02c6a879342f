// Single values in requests. Template engines send numbers and booleans as text, so each takes both.
// A message here completes the sentence that begins with the value's name.
import { z } from "zod";
import { ID_LIMIT_CHARACTERS, isValidId } from "../signals/id.js";
import { parseDuration } from "../text/duration.js";

/** Takes what `read` can make sense of, and says what it must be otherwise. */
export function textOr<Plain, Value>(
  plain: z.ZodType<Plain>,
  expected: string,
  read: (given: Plain | string) => Value | undefined,
) {
  const message = `must be ${expected}`;
  return z
    .union([plain, z.string()], { error: message })
    .describe(expected.replace(/^./, (first) => first.toUpperCase()))
    .transform((given, context) => {
      const value = read(typeof given === "string" ? given.trim() : given);
      if (value === undefined) context.addIssue({ code: "custom", message });
      return value ?? z.NEVER;
    });
}

/** Not z.int(), whose own message about a huge number would take the place of ours. */
const integer = z.number().meta({ type: "integer" });

const within = (value: number | null, least: number, most: number) =>
  value !== null && value >= least && value <= most ? value : undefined;

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER) {
  const range = most === Number.MAX_SAFE_INTEGER ? `up` : `to ${most.toLocaleString("en")}`;
  return textOr(integer, `a whole number from ${least} ${range}`, (given) =>
    /^\d+(\.0+)?$/.test(String(given)) ? within(Number(given), least, most) : undefined,
  );
}

export const DURATION_FORMS = 'in seconds or as "10m", "1h30m" or "PT15M"';

export function secondsIn(given: number | string, least: number, most: number): number | undefined {
  return within(typeof given === "number" ? given : parseDuration(given), least, most);
}

export function duration(leastSeconds: number, mostSeconds: number, range: string) {
  return textOr(z.number(), `${range}, ${DURATION_FORMS}`, (given) => secondsIn(given, leastSeconds, mostSeconds));
}

export const boolean = textOr(z.boolean(), "true or false", (given) =>
  [true, false].find((value) => String(value) === String(given).toLowerCase()),
);

export function oneOf<const Word extends string>(words: readonly Word[]) {
  const tidy = (given: unknown) =>
    words.find((word) => typeof given === "string" && word.toLowerCase() === given.trim().toLowerCase()) ?? given;
  return z.preprocess(tidy, z.enum(words, { error: `must be one of ${words.join(", ")}` }));
}

export const text = z.string({
  error: ({ input }) => (input === undefined ? "must be given" : "must be text, given once"),
});

/** Of a handle, a project, a key or a webhook. */
export const name = text.trim().regex(/^[A-Za-z0-9][\w.:-]{0,199}$/, {
  error: "must be 1 to 200 of A-Z a-z 0-9 . _ : -, the first a letter or digit",
});

export const signalId = textOr(
  integer,
  `1 to ${ID_LIMIT_CHARACTERS} characters with no control characters (write a long number as text)`,
  (given) => ((typeof given === "string" ? isValidId(given) : Number.isSafeInteger(given)) ? String(given) : undefined),
);

/** A parameter that may be left out. Forms and templates leave one that is not wanted empty. */
export function filter<Value>(schema: z.ZodType<Value>) {
  return z.preprocess((given) => (given === "" ? undefined : given), schema.optional()).optional();
}

/** A filter that may be repeated. */
export function repeatable<Item>(item: z.ZodType<Item>, separator?: string) {
  const split = (each: unknown) => (typeof each === "string" && separator ? each.split(separator) : [each]);
  return z.preprocess(
    (given) =>
      [given]
        .flat()
        .flatMap(split)
        .filter((each) => each !== ""),
    z.array(item).max(32, { error: "has over 32 values" }),
  );
}
