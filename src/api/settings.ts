// A handle's settings as a request gives them.
import { z } from "zod";
import { defaultChoices, LABEL_LIMIT, type Changes, type Choices } from "../handles/settings.js";
import { foldId } from "../signals/id.js";
import { maskSecrets, quote } from "../text/sanitize.js";
import {
  boolean,
  duration,
  DURATION_FORMS,
  listOf,
  name,
  oneOf,
  secondsIn,
  signalId,
  textOr,
  textUpTo,
  wholeNumber,
} from "./values.js";

const COUNT_LIMIT = 100_000;
const EXPECT_LIMIT = 10_000;
const LABEL_LIMIT_CHARACTERS = 255;

const timeout = duration(1, 7 * 86_400, "1 second to 7 days");

const keep = textOr(z.number(), `"forever", or 1 second or more, ${DURATION_FORMS}`, (given) =>
  String(given).toLowerCase() === "forever" ? ("forever" as const) : secondsIn(given, 1, Number.MAX_SAFE_INTEGER),
);

const expect = listOf(signalId, 1, EXPECT_LIMIT, "must be null, or a list of 1 to 10,000 ids").superRefine(
  (ids, context) => {
    const seen = new Set<string>();
    const twice = ids.find((id) => typeof id === "string" && seen.size === seen.add(foldId(id)).size);
    if (twice === undefined) return;
    context.addIssue({ code: "custom", message: `lists ${quote(twice)} twice (letter case does not count)` });
  },
);

/** A character is at most two UTF-16 units, so a text of more than twice the limit need not be counted. */
const isTooLong = (text: string) =>
  text.length > 2 * LABEL_LIMIT_CHARACTERS || Array.from(text).length > LABEL_LIMIT_CHARACTERS;

function findLabelFault(pairs: [string, unknown][]): string | undefined {
  if (pairs.length > LABEL_LIMIT) return `must have at most ${LABEL_LIMIT} pairs`;
  if (pairs.flat().some((part) => typeof part === "string" && isTooLong(part)))
    return `must have keys and values of up to ${LABEL_LIMIT_CHARACTERS} characters`;
  if (pairs.some(([key]) => key === "" || key.includes("="))) return "must have keys that are not empty and hold no =";
  return pairs.some(([, value]) => typeof value === "object") ? "must have text for each value" : undefined;
}

/** Not z.record, which drops a key named __proto__ without a word. */
const labels = z
  .unknown()
  .meta({ type: "object", additionalProperties: { type: "string" }, maxProperties: LABEL_LIMIT })
  .transform((given, context) => {
    const isObject = typeof given === "object" && given !== null && !Array.isArray(given);
    const pairs = isObject ? Object.entries(given) : [];
    const message = isObject ? findLabelFault(pairs) : 'must be an object, such as {"env": "prod"}';
    if (message !== undefined) {
      context.addIssue({ code: "custom", message });
      return z.NEVER;
    }
    return Object.fromEntries(pairs.map(([key, value]) => [maskSecrets(key), maskSecrets(String(value))]));
  });

const labelKeys = listOf(
  textUpTo(2 * LABEL_LIMIT_CHARACTERS, `must be up to ${LABEL_LIMIT_CHARACTERS} characters`),
  0,
  LABEL_LIMIT,
  `must be a list of up to ${LABEL_LIMIT} keys`,
);

const fields = z.strictObject({
  name: name.nullish(),
  count: wholeNumber(1, COUNT_LIMIT).nullish(),
  timeout: timeout.nullish(),
  start: oneOf(["now", "manual"]).nullish(),
  expect: expect.nullish(),
  max_failures: wholeNumber(0, COUNT_LIMIT).nullish(),
  idle_timeout: timeout.nullish(),
  strict: boolean.nullish(),
  fail_on_malformed: boolean.nullish(),
  keep: keep.nullish(),
  labels: labels.nullish(),
});

export const settings = fields.describe("Null stands for a setting's default");

export const changes = fields
  .extend({
    add_labels: labels.nullish().describe("Sets these labels, and leaves the others"),
    remove_labels: labelKeys.nullish().describe("Takes the labels with these keys off, before any are added"),
  })
  .describe("Null stands for a setting's default, and a setting that is left out stays as it is");

/** The choices that were given, with the default in place of null. */
export function readChoices(given: z.output<typeof settings>): Partial<Choices> {
  const choices: { [Key in keyof Choices]: Choices[Key] | null | undefined } = {
    count: given.count,
    timeoutSeconds: given.timeout,
    start: given.start,
    expect: given.expect,
    maxFailures: given.max_failures,
    idleTimeoutSeconds: given.idle_timeout,
    strict: given.strict,
    failOnMalformed: given.fail_on_malformed,
    keepSeconds: given.keep,
    labels: given.labels,
  };
  const keys = (Object.keys(choices) as (keyof Choices)[]).filter((key) => choices[key] !== undefined);
  return Object.fromEntries(keys.map((key) => [key, choices[key] ?? defaultChoices[key]]));
}

export function readChanges(given: z.output<typeof changes>): Changes {
  return { ...readChoices(given), addLabels: given.add_labels ?? {}, removeLabels: given.remove_labels ?? [] };
}
