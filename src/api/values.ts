// Single values in requests. Template engines send numbers and booleans as text, so each takes both.
// A message here completes the sentence that begins with the value's name. Length is always checked first, since
// a value can be megabytes long, and zod goes on to the next check after one has failed unless it is told to abort.
import { z } from "zod";
import { ID_LIMIT_CHARACTERS, isValidId, NAME } from "../signals/id.js";
import { parseDuration } from "../text/time.js";
import { plural } from "../text/wording.js";

/** More than any name, id, number or word needs, with its padding. */
export const VALUE_LIMIT_CHARACTERS = 1024;

/** What `read` checks, in the words of JSON Schema. It is for the OpenAPI document alone. */
type Bounds = Pick<z.core.JSONSchema.JSONSchema, "minimum" | "maximum" | "maxLength" | "pattern">;

/** Gives a pattern for any of these forms, with or without spaces around it. */
export const padded = (...forms: string[]) => String.raw`^\s*(${forms.join("|")})\s*$`;
export const anyCase = (word: string) => word.replace(/./g, (letter) => `[${letter.toUpperCase()}${letter}]`);

/** Takes what `read` can make sense of, and says what it must be otherwise. */
export function textOr<Plain, Value>(
  plain: z.ZodType<Plain>,
  expected: string,
  read: (given: Plain | string) => Value | undefined,
  bounds: Bounds = {},
) {
  const message = `must be ${expected}`;
  return z
    .union([plain, z.string()], { error: message })
    .meta({ description: expected.replace(/^./, (first) => first.toUpperCase()), minLength: 1, ...bounds })
    .transform((given, context) => {
      const isLong = typeof given === "string" && given.length > VALUE_LIMIT_CHARACTERS;
      const value = isLong ? undefined : read(typeof given === "string" ? given.trim() : given);
      if (value === undefined) context.addIssue({ code: "custom", message });
      return value ?? z.NEVER;
    });
}

/** z.int() is not used, since its own message about a huge number would take the place of ours. */
const integer = z.number().meta({ type: "integer" });

const keepIfWithin = (value: number | null, least: number, most: number) =>
  value !== null && value >= least && value <= most ? value : undefined;

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER) {
  const range = most === Number.MAX_SAFE_INTEGER ? `up` : `to ${most.toLocaleString("en")}`;
  return textOr(
    integer,
    `a whole number from ${least} ${range}`,
    (given) => (/^\d+(\.0+)?$/.test(String(given)) ? keepIfWithin(Number(given), least, most) : undefined),
    { minimum: least, maximum: most, pattern: padded(String.raw`${least > 0 ? "0*[1-9][0-9]*" : "[0-9]+"}(\.0+)?`) },
  );
}

export const DURATION_FORMS = 'in seconds or as "10m", "1h30m" or "PT15M"';
const AMOUNT = String.raw`[0-9]+(\.[0-9]+)?`;
export const DURATION_PATTERNS = [
  AMOUNT,
  `(${AMOUNT} ?[DdHhMmSs] ?)+`,
  `[Pp](${AMOUNT}[Dd])?([Tt](${AMOUNT}[HhMmSs])*)?`,
];

export function readSeconds(given: number | string, least: number, most: number): number | undefined {
  return keepIfWithin(typeof given === "number" ? given : parseDuration(given), least, most);
}

/** Spells a bound in the largest unit that divides it, as in "1 second" or "7 days". */
export function spellSeconds(seconds: number): string {
  const units = Object.entries({ day: 86_400, hour: 3600, minute: 60 });
  const [unit, size] = units.find(([, each]) => seconds > 0 && seconds % each === 0) ?? ["second", 1];
  return plural(seconds / size, unit);
}

export function duration(leastSeconds: number, mostSeconds: number) {
  const expected = `${spellSeconds(leastSeconds)} to ${spellSeconds(mostSeconds)}, ${DURATION_FORMS}`;
  const bounds = { minimum: leastSeconds, maximum: mostSeconds, pattern: padded(...DURATION_PATTERNS) };
  return textOr(z.number(), expected, (given) => readSeconds(given, leastSeconds, mostSeconds), bounds);
}

export const boolean = textOr(
  z.boolean(),
  "true or false",
  (given) => [true, false].find((value) => String(value) === String(given).toLowerCase()),
  { pattern: padded(anyCase("true"), anyCase("false")) },
);

export function oneOf<const Word extends string>(words: readonly Word[]) {
  function tidy(given: unknown) {
    if (typeof given !== "string" || given.length > VALUE_LIMIT_CHARACTERS) return given;
    return words.find((word) => word.toLowerCase() === given.trim().toLowerCase()) ?? given;
  }
  return z.preprocess(tidy, z.enum(words, { error: `must be one of ${words.join(", ")}` }));
}

const text = z.string({
  error: ({ input }) => (input === undefined ? "must be given" : "must be text, given once"),
});

/** zod's max is not used, since it reads a long text to count its characters. */
export function textUpTo(characters: number, error = `must be up to ${characters.toLocaleString("en")} characters`) {
  return text.refine(({ length }) => length <= characters, { error, abort: true }).meta({ maxLength: characters });
}

/** Free text of any length, of which only the beginning is ever shown. */
export const prose = text.transform((given) =>
  given
    .trimStart()
    .slice(0, 4 * VALUE_LIMIT_CHARACTERS)
    .trimEnd(),
);

const NAME_RULE = "must be 1 to 200 of A-Z a-z 0-9 . _ : -, the first a letter or digit";

/** The name of a handle, a project, a key or a webhook. */
export const name = textUpTo(VALUE_LIMIT_CHARACTERS, NAME_RULE).trim().regex(NAME, { error: NAME_RULE });

/** A list that is too long is refused without a look at its items. */
export function listOf<Item>(item: z.ZodType<Item>, least: number, most: number, error: string) {
  return z.preprocess(
    (given, context) => {
      if (!Array.isArray(given) || given.length > most) context.addIssue({ code: "custom", message: error });
      return given;
    },
    z.array(item, { error }).min(least, { error }).max(most, { error }),
  );
}

export const signalId = textOr(
  integer,
  `1 to ${ID_LIMIT_CHARACTERS} characters with no control characters (write a long number as text)`,
  (given) => ((typeof given === "string" ? isValidId(given) : Number.isSafeInteger(given)) ? String(given) : undefined),
  {
    minimum: Number.MIN_SAFE_INTEGER,
    maximum: Number.MAX_SAFE_INTEGER,
    pattern: padded(String.raw`[^\x00-\x1f\x7f-\x9f]{1,${ID_LIMIT_CHARACTERS}}`),
  },
);

/** Lets a parameter be left out. Forms and templates leave one that is not wanted empty. */
export function filter<Value>(schema: z.ZodType<Value>) {
  return z.preprocess((given) => (given === "" ? undefined : given), schema.optional()).optional();
}

/** Lets a filter be repeated. */
export function repeatable<Item>(item: z.ZodType<Item>, separator?: string) {
  const split = (each: unknown) => (typeof each === "string" && separator ? each.split(separator) : [each]);
  return z.preprocess(
    (given) =>
      [given]
        .flat()
        .flatMap(split)
        .filter((each) => each !== ""),
    listOf(item, 0, 32, "has over 32 values"),
  );
}
