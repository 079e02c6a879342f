import { countBytes, countResults, retally } from "../../../src/handles/counting/tally.js";
import { emptyTally } from "../../../src/handles/handle.js";
import { record } from "../fixtures.js";

const records = [
  record("a", "PROGRESS", { reason: "booting" }),
  record("a", "SUCCESS", { dataJson: '"ip"' }),
  record("a", "SUCCESS", { late: true }),
  record("a", "FAILURE", { stray: true, log: "oops" }),
];
const alone = (only) => retally(emptyTally, undefined, only);

it("counts a record under its status, and as late or stray", () => {
  expect(records.map(alone)).toEqual([
    { ...emptyTally, inProgress: 1, bytes: 7 },
    { ...emptyTally, received: 1, bytes: 4 },
    { ...emptyTally, received: 1, late: 1 },
    { ...emptyTally, failures: 1, strays: 1, bytes: 4 },
  ]);
});

it("keeps no trace of a record that is replaced or removed", () => {
  for (const before of records) {
    expect(retally(alone(before), before, undefined)).toEqual(emptyTally);
    for (const after of records) expect(retally(alone(before), before, after)).toEqual(alone(after));
  }
});

it("adds to what other ids have brought, in a new tally", () => {
  const tally = Object.freeze({ ...emptyTally, received: 2, rejections: 5, lastSignalMs: 9 });
  expect(retally(tally, undefined, record("c", "SUCCESS"))).toEqual({ ...tally, received: 3 });
});

it("measures reason, data and log in bytes, not characters", () => {
  expect(countBytes({ reason: "é", dataJson: '"日"', log: "😀" })).toBe(2 + 5 + 4);
});

it("takes successes and failures for results, but not progress", () => {
  expect(countResults({ ...emptyTally, received: 2, failures: 1, inProgress: 7 })).toBe(3);
});
