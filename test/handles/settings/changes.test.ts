import { listDifferences, toFullSettings, toStoredSettings } from "../../../src/handles/settings/changes.js";
import { defaultValues } from "../../../src/handles/settings/table.js";

const withDefaults = (given = {}) => ({ ...defaultValues, ...given });

describe("settings", () => {
  it("keep only the length of expect, and come back whole with its ids", () => {
    const given = withDefaults({ expect: ["a", "b"], count: 2, labels: { env: "prod" } });
    expect(toStoredSettings(given)).toMatchObject({ expected: 2 });
    expect(toStoredSettings(given)).not.toHaveProperty("expect");
    expect(toFullSettings(toStoredSettings(given), given.expect)).toEqual(given);
  });

  it("refuse a count that expect could never reach", () => {
    expect(() => toStoredSettings(withDefaults({ expect: ["a", "b"], count: 3 }))).toThrow(
      "count is 3, but expect lists only 2",
    );
  });
});

it.each([
  [{}, {}, []],
  [{}, { count: 1 }, []],
  [{ expect: ["a", "b"] }, { expect: ["a", "b"], count: 2 }, []],
  [{ labels: { a: "1", b: "2" } }, { labels: { b: "2", a: "1" } }, []],
  [{ labels: { a: "1" } }, { labels: { a: "2" } }, ["labels"]],
  [{ expect: ["a"] }, { expect: ["A"] }, ["expect"]],
  [{ expect: ["a"] }, { expect: ["a", "b"] }, ["count", "expect"]],
  [{}, { timeoutSeconds: 1, idleTimeoutSeconds: 1, start: "manual" }, ["timeout", "start", "idle_timeout"]],
  [{}, { maxFailures: 1, strict: true }, ["max_failures", "strict"]],
  [{}, { failOnMalformed: true, keepSeconds: "forever" }, ["fail_on_malformed", "keep"]],
])("a change from %j to %j is one of %j", (before, after, names) => {
  expect(listDifferences(withDefaults(before), withDefaults(after))).toEqual(names);
});
