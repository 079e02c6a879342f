import { buildSpelling, regroup } from "../../../src/handles/settings/spelling.js";
import { record } from "../fixtures.js";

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
