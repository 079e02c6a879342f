// Converts a handle's settings between their forms, and applies an owner's changes to them.
import { isDeepStrictEqual } from "node:util";
import { invalidFields } from "../../problems/problem.js";
import { foldId } from "../../signals/id.js";
import { oneLine } from "../../text/sanitize.js";
import { getRequiredCount, type Settings, type SignalRecord } from "../handle.js";
import { defaultValues, formatSetting, settingRows, type StoredValues, type SummarySettings } from "./table.js";

/** Settings with the ids of `expect` in full. */
export type Choices = StoredValues;

export function toChoices(settings: Settings, expect: readonly string[] | null): Choices {
  // eslint-disable-next-line @typescript-eslint/no-unused-vars -- `expect` takes its place
  const { expected, ...rest } = settings;
  return { ...rest, expect };
}

export const defaultChoices: Choices = defaultValues;

export const LABEL_LIMIT = 32;

/** The choices that an owner gives. Single labels can change too, so that two owners do not undo each other's. */
export interface Changes extends Partial<Choices> {
  readonly addLabels?: Choices["labels"];
  readonly removeLabels?: readonly string[];
}

export function applyChanges(before: Choices, { addLabels, removeLabels = [], ...given }: Changes): Choices {
  const kept = Object.entries(given.labels ?? before.labels).filter(([key]) => !removeLabels.includes(key));
  const labels = { ...Object.fromEntries(kept), ...addLabels };
  const count = Object.keys(labels).length;
  if (count > LABEL_LIMIT)
    throw invalidFields(
      ["labels"],
      `The handle would have ${count} labels, and can have ${LABEL_LIMIT}.`,
      "Take some off.",
    );
  return { ...before, ...given, labels };
}

export function toSettings({ expect, ...rest }: Choices): Settings {
  if (expect !== null && rest.count !== null && rest.count > expect.length) {
    const detail = `count is ${rest.count}, but expect lists only ${expect.length}, so the handle could never succeed.`;
    throw invalidFields(["count"], detail, "Lower count, or set it to null to follow expect.");
  }
  return { ...rest, expected: expect?.length ?? null };
}

const summaryRows = settingRows.filter(([name]) => name !== "expect");

/** Gives the settings under the API's names, with the `count` that is in effect. */
export function toApiSettings(settings: Settings): SummarySettings {
  const named: Record<string, unknown> = {};
  for (const [name, { key }] of summaryRows) named[name] = settings[key as keyof Settings];
  named.count = getRequiredCount(settings);
  return named as SummarySettings;
}

/** Lists the API's names of the settings that differ. */
export function listDifferences(before: Choices, after: Choices): string[] {
  const named = (choices: Choices) => ({ ...toApiSettings(toSettings(choices)), expect: choices.expect?.join("\n") });
  const old = new Map(Object.entries(named(before)));
  return Object.entries(named(after))
    .filter(([name, value]) => !isDeepStrictEqual(value, old.get(name)))
    .map(([name]) => name);
}

/** Gives a handle's choices before and after an owner's changes, its new settings, and the names of those that differ. */
export function resolveChanges(current: Settings, expect: readonly string[] | null, changes: Changes) {
  const before = toChoices(current, expect);
  const after = applyChanges(before, changes);
  return { before, after, settings: toSettings(after), changed: listDifferences(before, after) };
}

const VALUE_LIMIT_CHARACTERS = 120;

/** Gives the values of the settings that changed, short enough for a timeline. Of `expect` it gives the length. */
export function describeValues(settings: Settings, changed: readonly string[]): Record<string, string | null> {
  const values = toApiSettings(settings);
  const described: Record<string, string | null> = {};
  for (const [name, row] of settingRows) {
    if (!changed.includes(name)) continue;
    if (name === "expect") {
      const { expected } = settings;
      described[name] = expected === null ? null : `${expected.toLocaleString("en")} ${expected === 1 ? "id" : "ids"}`;
    } else {
      const text = values[name] === false ? "no" : formatSetting(row, values[name]);
      described[name] = text === null ? null : oneLine(text, VALUE_LIMIT_CHARACTERS);
    }
  }
  return described;
}

/** Gives an id as `expect` spells it, or undefined when it is not expected. */
export type Spelling = (id: string) => string | undefined;

export function buildSpelling(expect: readonly string[] | null): Spelling {
  if (expect === null) return (id) => id;
  const spelled = new Map(expect.map((id) => [foldId(id), id]));
  return (id) => spelled.get(foldId(id));
}

const WEIGHT = { PROGRESS: 0, SUCCESS: 1, FAILURE: 2 };

/**
 * Gives the records that stay under a new `expect`, by their new ids. A failure that was outside the old list has not
 * dropped out of anything, so it stays. Where ids that differ only in case become one, a failure outranks a success.
 */
export function regroup(records: readonly SignalRecord[], spell: Spelling): Map<string, SignalRecord> {
  const kept = new Map<string, SignalRecord>();
  for (const record of records) {
    const id = spell(record.id);
    if (id === undefined) {
      if (record.stray) kept.set(record.id, record);
      continue;
    }
    const rival = kept.get(id);
    if (rival !== undefined && WEIGHT[rival.status] >= WEIGHT[record.status]) continue;
    kept.set(id, id === record.id && !record.stray ? record : { ...record, id, stray: false });
  }
  return kept;
}
