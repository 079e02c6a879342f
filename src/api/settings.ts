// A handle's settings as a request gives them.
import { z } from "zod";
import { defaultChoices, type Choices } from "../handles/settings.js";
import { foldId } from "../signals/id.js";
import { maskSecrets } from "../text/mask.js";
import { quote } from "../text/quote.js";
import { boolean, duration, DURATION_FORMS, name, oneOf, secondsIn, signalId, textOr, wholeNumber } from "./values.js";

const COUNT_LIMIT = 100_000;
const EXPECT_LIMIT = 10_000;
const LABEL_LIMIT = 32;
const LABEL_LIMIT_CHARACTERS = 255;

const timeout = duration(1, 7 * 86_400, "1 second to 7 days");

const keep = textOr(z.number(), `"forever", or 1 second or more, ${DURATION_FORMS}`, (given) =>
  String(given).toLowerCase() === "forever" ? ("forever" as const) : secondsIn(given, 1, Number.MAX_SAFE_INTEGER),
);

const listOfIds = { error: "must be null, or a list of 1 to 10,000 ids" };

const expect = z
  .preprocess(
    // Cut first, so that a huge list is refused without a look at each of its items.
    (given) => (Array.isArray(given) ? given.slice(0, EXPECT_LIMIT + 1) : given),
    z.array(signalId, listOfIds).min(1, listOfIds).max(EXPECT_LIMIT, listOfIds),
  )
  .superRefine((ids, context) => {
    const seen = new Set<string>();
    const twice = ids.find((id) => typeof id === "string" && seen.size === seen.add(foldId(id)).size);
    if (twice === undefined) return;
    context.addIssue({ code: "custom", message: `lists ${quote(twice)} twice (letter case does not count)` });
  });

function labelFault(pairs: [string, unknown][]): string | undefined {
  if (pairs.length > LABEL_LIMIT) return `must have at most ${LABEL_LIMIT} pairs`;
  if (pairs.some(([key]) => key === "" || key.includes("="))) return "must have keys that are not empty and hold no =";
  if (pairs.some(([, value]) => typeof value === "object")) return "must have text for each value";
  const isLong = (part: unknown) => Array.from(String(part)).length > LABEL_LIMIT_CHARACTERS;
  return pairs.flat().some(isLong)
    ? `must have keys and values of up to ${LABEL_LIMIT_CHARACTERS} characters`
    : undefined;
}

/** Not z.record, which drops a key named __proto__ without a word. */
const labels = z
  .unknown()
  .meta({ type: "object", additionalProperties: { type: "string" }, maxProperties: LABEL_LIMIT })
  .transform((given, context) => {
    const isObject = typeof given === "object" && given !== null && !Array.isArray(given);
    const pairs = isObject ? Object.entries(given) : [];
    const message = isObject ? labelFault(pairs) : 'must be an object, such as {"env": "prod"}';
    if (message !== undefined) {
      context.addIssue({ code: "custom", message });
      return z.NEVER;
    }
    return Object.fromEntries(pairs.map(([key, value]) => [maskSecrets(key), maskSecrets(String(value))]));
  });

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

/** The choices that were given, with the default in place of null. */
export function choicesIn(given: z.output<typeof settings>): Partial<Choices> {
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
