import { expire, judge } from "../../src/handles/judge.js";
import { badJson, pending, SECOND, settled } from "./fixtures.js";

const NOW_MS = 5 * SECOND;

it.each([
  ["pending", "with too few successes", { count: 2 }, { received: 1 }],
  ["pending", "with progress alone", {}, { inProgress: 1 }],
  ["succeeded", "at its count", { count: 2 }, { received: 2 }],
  ["pending", "until all of expect are in", { expected: 3 }, { received: 2 }],
  ["succeeded", "at a count below the length of expect", { expected: 3, count: 2 }, { received: 2 }],
  ["failed", "at the first failure", { count: 2 }, { failures: 1 }],
  ["failed", "when both its count and a failure are in", {}, { received: 1, failures: 1 }],
  ["succeeded", "with the failures that it tolerates", { maxFailures: 2 }, { received: 1, failures: 2 }],
  ["failed", "one failure past those", { maxFailures: 2 }, { failures: 3 }],
  ["pending", "while enough expected ids are left", { expected: 3, count: 2, maxFailures: 9 }, { failures: 1 }],
  ["failed", "once too few are left", { expected: 3, count: 2, maxFailures: 9 }, { failures: 2 }],
  [
    "pending",
    "when a tolerated failure is from outside expect",
    { expected: 1, maxFailures: 1 },
    { failures: 1, strays: 1 },
  ],
  ["failed", "when such a failure is not tolerated", { expected: 1 }, { failures: 1, strays: 1 }],
  [
    "failed",
    "for a malformed signal when it asks to be",
    { failOnMalformed: true },
    { received: 1, malformed: badJson },
  ],
  ["pending", "for one when it no longer asks to be", {}, { malformed: badJson }],
  ["pending", "with its count in and its clock held", { start: "manual" }, { received: 1 }],
  ["pending", "with a failure in and its clock held", { start: "manual" }, { failures: 1 }],
] as const)("a handle is %s %s", (state, _, settings, tally) => {
  const settledMs = state === "pending" ? null : NOW_MS;
  expect(judge(pending(settings, tally), NOW_MS)).toMatchObject({ state, settledMs });
});

it("moves the deadline when a signal has started the idle timeout", () => {
  expect(judge(pending({ idleTimeoutSeconds: 10 }, { lastSignalMs: NOW_MS }), NOW_MS).deadlineMs).toBe(15 * SECOND);
});

it.each(["succeeded", "failed", "timed_out", "cancelled"] as const)("leaves a handle that is %s alone", (state) => {
  const handle = settled(state, { idleTimeoutSeconds: 1 }, { received: 9, failures: 9, lastSignalMs: 0 });
  expect(judge(handle, 99 * SECOND)).toEqual(handle);
  expect(expire(handle, 99 * SECOND)).toEqual(handle);
});

it("times a handle out as of its deadline, however late anyone looks", () => {
  expect(expire(pending(), 59_999).state).toBe("pending");
  for (const nowMs of [60 * SECOND, 3600 * SECOND])
    expect(expire(pending(), nowMs)).toMatchObject({ state: "timed_out", settledMs: 60 * SECOND });
});
