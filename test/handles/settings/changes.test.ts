import {
  toChoices,
  defaultChoices,
  listDifferences,
  regroup,
  toSettings,
  buildSpelling,
} from "../../../src/handles/settings/changes.js";
import { record } from "../fixtures.js";

const choices = (given = {}) => ({ ...defaultChoices, ...given });

describe("settings", () => {
  it("keep only the length of expect, and come back whole with its ids", () => {
    const given = choices({ expect: ["a", "b"], count: 2, labels: { env: "prod" } });
    expect(toSettings(given)).toMatchObject({ expected: 2 });
    expect(toSettings(given)).not.toHaveProperty("expect");
    expect(toChoices(toSettings(given), given.expect)).toEqual(given);
  });

  it("refuse a count that expect could never reach", () => {
    expect(() => toSettings(choices({ expect: ["a", "b"], count: 3 }))).toThrow("count is 3, but expect lists only 2");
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
  expect(listDifferences(choices(before), choices(after))).toEqual(names);
});

it("spells an id as expect does, and takes any id as it is without expect", () => {
  expect(["WEB-1", "web-2", "constructor"].map(buildSpelling(["Web-1"]))).toEqual(["Web-1", undefined, undefined]);
  expect(buildSpelling(null)("WEB-1")).toBe("WEB-1");
});

describe("under a new expect", () => {
  const kept = (ids: string[] | null, ...records) => Object.fromEntries(regroup(records, buildSpelling(ids)));

  it("a record takes the new spelling of its id, and one that is left out goes", () => {
    expect(kept(["A"], record("a", "SUCCESS"), record("b", "FAILURE"))).toEqual({ A: record("A", "SUCCESS") });
  });

  it("a failure from outside the old list stays, and is no stray once it is expected", () => {
    const stray = record("x", "FAILURE", { stray: true });
    expect(kept(["a"], stray)).toEqual({ x: stray });
    for (const ids of [["x"], null]) expect(kept(ids, stray)).toEqual({ x: record("x", "FAILURE") });
  });

  it.each([
    ["FAILURE", "SUCCESS"],
    ["SUCCESS", "PROGRESS"],
  ] as const)("a %s outranks a %s when two ids become one, in either order", (winner, loser) => {
    const rivals = [record("a", winner), record("A", loser)];
    for (const records of [rivals, rivals.toReversed()])
      expect(kept(["a"], ...records)).toEqual({ a: record("a", winner) });
  });
});
