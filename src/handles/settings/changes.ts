// Converts a handle's settings between their forms, and applies an owner's changes to them.
import { isDeepStrictEqual } from "node:util";
import { invalidFields } from "../../problems/problem.js";
import { oneLine } from "../../text/sanitize.js";
import { getRequiredCount, type Settings } from "../handle.js";
import { formatSetting, settingRows, type StoredValues, type SummarySettings } from "./table.js";

/** Settings with the ids of `expect` in full. */
export type FullSettings = StoredValues;

export function toFullSettings(settings: Settings, expect: readonly string[] | null): FullSettings {
  // eslint-disable-next-line @typescript-eslint/no-unused-vars -- `expect` takes its place
  const { expected, ...rest } = settings;
  return { ...rest, expect };
}

export const LABEL_LIMIT = 32;

/** The settings that an owner gives. Single labels can change too, so that two owners do not undo each other's. */
export interface Changes extends Partial<FullSettings> {
  readonly addLabels?: FullSettings["labels"];
  readonly removeLabels?: readonly string[];
}

export function applyChanges(before: FullSettings, { addLabels, removeLabels = [], ...given }: Changes): FullSettings {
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

export function toStoredSettings({ expect, ...rest }: FullSettings): Settings {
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
export function listDifferences(before: FullSettings, after: FullSettings): string[] {
  const toApi = (full: FullSettings) => ({ ...toApiSettings(toStoredSettings(full)), expect: full.expect?.join("\n") });
  const old = new Map(Object.entries(toApi(before)));
  return Object.entries(toApi(after))
    .filter(([name, value]) => !isDeepStrictEqual(value, old.get(name)))
    .map(([name]) => name);
}

/** Gives a handle's settings before and after an owner's changes, their new stored form, and the names of those that differ. */
export function resolveChanges(current: Settings, expect: readonly string[] | null, changes: Changes) {
  const before = toFullSettings(current, expect);
  const after = applyChanges(before, changes);
  return { before, after, settings: toStoredSettings(after), changed: listDifferences(before, after) };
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
