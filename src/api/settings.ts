// The schemas of a handle's settings in requests and answers, made from the settings table.
import { z } from "zod";
import {
  settingRows,
  type SettingName,
  type SettingRow,
  type SettingValues,
  type SummarySettings,
} from "../handles/settings/table.js";
import { LABEL_LIMIT, type Changes, type FullSettings } from "../handles/settings/changes.js";
import { foldId } from "../signals/id.js";
import { maskSecrets, quote } from "../text/sanitize.js";
import {
  anyCase,
  boolean,
  duration,
  DURATION_FORMS,
  DURATION_PATTERNS,
  listOf,
  name,
  oneOf,
  padded,
  readSeconds,
  signalId,
  spellSeconds,
  textOr,
  textUpTo,
  wholeNumber,
} from "./values.js";

const LABEL_LIMIT_CHARACTERS = 255;

function durationOrForever(leastSeconds: number) {
  return textOr(
    z.number(),
    `"forever", or ${spellSeconds(leastSeconds)} or more, ${DURATION_FORMS}`,
    (given) =>
      String(given).toLowerCase() === "forever" ? "forever" : readSeconds(given, leastSeconds, Number.MAX_SAFE_INTEGER),
    {
      minimum: leastSeconds,
      maximum: Number.MAX_SAFE_INTEGER,
      pattern: padded(anyCase("forever"), ...DURATION_PATTERNS),
    },
  );
}

/** Builds a list in which no item comes twice. Ids match in any letter case, and names only as they are written. */
function distinctList({ of, min, max }: Extract<SettingRow, { kind: "list" }>) {
  const rule = `must be null, or a list of ${min} to ${max.toLocaleString("en")} ${of}`;
  const [item, fold, remark] = of === "ids" ? [signalId, foldId, " (letter case does not count)"] : [name, String, ""];
  return listOf(item, min, max, rule)
    .superRefine((items, context) => {
      const seen = new Set<string>();
      const twice = items.find((each) => typeof each === "string" && seen.size === seen.add(fold(each)).size);
      if (twice !== undefined) context.addIssue({ code: "custom", message: `lists ${quote(twice)} twice${remark}` });
    })
    .meta({ uniqueItems: true });
}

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

/** z.record is not used, since it silently drops a key named __proto__. */
const labels = z
  .unknown()
  .meta({
    type: "object",
    propertyNames: { pattern: "^[^=]+$", maxLength: LABEL_LIMIT_CHARACTERS },
    additionalProperties: { type: ["string", "number", "boolean"], maxLength: LABEL_LIMIT_CHARACTERS },
    maxProperties: LABEL_LIMIT,
  })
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

function buildRequestSchema(row: SettingRow): z.ZodType {
  switch (row.kind) {
    case "integer":
      return wholeNumber(row.min, row.max);
    case "duration":
      return duration(row.min, row.max);
    case "durationOrForever":
      return durationOrForever(row.min);
    case "boolean":
      return boolean;
    case "choice":
      return oneOf(row.choices);
    case "list":
      return distinctList(row);
    case "labels":
      return labels;
  }
}

function buildAnswerSchema(row: SettingRow): z.ZodType {
  switch (row.kind) {
    case "integer":
      return z.int();
    case "duration":
      return z.number();
    case "durationOrForever":
      return z.union([z.number(), z.literal("forever")]);
    case "boolean":
      return z.boolean();
    case "choice":
      return z.enum(row.choices);
    case "list":
      return z.array(z.string());
    case "labels":
      return z.record(z.string(), z.string());
  }
}

type RequestShape = { [Name in SettingName]: z.ZodOptional<z.ZodNullable<z.ZodType<SettingValues[Name]>>> };
const requestShape = Object.fromEntries(
  settingRows.map(([setting, row]) => [setting, buildRequestSchema(row).nullish()]),
) as RequestShape;

const fields = z.strictObject({ name: name.nullish(), ...requestShape });

export const settings = fields.describe("Null stands for a setting's default");

export const changes = fields
  .extend({
    add_labels: labels.nullish().describe("Sets these labels, and leaves the others"),
    remove_labels: labelKeys.nullish().describe("Takes the labels with these keys off, before any are added"),
  })
  .describe("Null stands for a setting's default, and a setting that is left out stays as it is");

type AnswerShape = { [Name in Exclude<keyof SummarySettings, "count">]: z.ZodType<SummarySettings[Name]> };

/** The settings in a handle's summary. `count` and `expect` have places of their own in an answer. */
export const answerShape = Object.fromEntries(
  settingRows
    .filter(([setting]) => setting !== "count" && setting !== "expect")
    .map(([setting, row]) => [
      setting,
      row.default === null ? buildAnswerSchema(row).nullable() : buildAnswerSchema(row),
    ]),
) as AnswerShape;

/** Gives the settings that a request names under their stored keys, with the default in place of null. */
export function readSettings(given: z.output<typeof settings>): Partial<FullSettings> {
  const rows = settingRows.filter(([setting]) => given[setting] !== undefined);
  return Object.fromEntries(rows.map(([setting, row]) => [row.key, given[setting] ?? row.default]));
}

export function readChanges(given: z.output<typeof changes>): Changes {
  return { ...readSettings(given), addLabels: given.add_labels ?? {}, removeLabels: given.remove_labels ?? [] };
}
