import { computeDeadlineMs, computeExpiryMs, isOverdue } from "../../src/handles/clock.js";
import { pending, SECOND, settled } from "./fixtures.js";

describe("the deadline", () => {
  it("is the timeout after the start, in whole milliseconds", () => {
    expect(computeDeadlineMs(pending())).toBe(60 * SECOND);
    expect(computeDeadlineMs(pending({ timeoutSeconds: 1.0005001 }))).toBe(1001);
  });

  it("is none while the clock is held, even with an idle timeout and a signal", () => {
    expect(computeDeadlineMs(pending({ start: "manual", idleTimeoutSeconds: 5 }, { lastSignalMs: 0 }))).toBeNull();
  });

  it.each([
    ["does not follow the idle timeout before a first signal", undefined, 60],
    ["follows the last signal by the idle timeout", 20 * SECOND, 30],
    ["is never put past the timeout by a signal", 55 * SECOND, 60],
  ])("%s", (_, lastSignalMs, seconds) => {
    expect(computeDeadlineMs(pending({ idleTimeoutSeconds: 10 }, { lastSignalMs }))).toBe(seconds * SECOND);
  });

  it("counts no silence from before the idle timeout began to run", () => {
    const handle = { ...pending({ idleTimeoutSeconds: 10 }, { lastSignalMs: SECOND }), idleFromMs: 30 * SECOND };
    expect(computeDeadlineMs(handle)).toBe(40 * SECOND);
  });
});

describe("a handle is overdue", () => {
  it("at its deadline, and not a millisecond before", () => {
    expect([59_999, 60_000].map((nowMs) => isOverdue(pending(), nowMs))).toEqual([false, true]);
  });

  it("never while its clock is held, or once it has settled", () => {
    expect(isOverdue(pending({ start: "manual" }), Infinity)).toBe(false);
    expect(isOverdue(settled("succeeded"), Infinity)).toBe(false);
  });
});

describe("a handle may be deleted", () => {
  it("when its keep has passed since it settled, or since it was touched after that", () => {
    const handle = settled("failed", { keepSeconds: 10 });
    expect(computeExpiryMs(handle)).toBe(70 * SECOND);
    expect(computeExpiryMs({ ...handle, touchedMs: 100 * SECOND })).toBe(110 * SECOND);
  });

  it("never while it is pending, or when it is kept for ever", () => {
    expect(computeExpiryMs(pending({ keepSeconds: 1 }))).toBeNull();
    expect(computeExpiryMs(settled("succeeded", { keepSeconds: "forever" }))).toBeNull();
  });

  it("at a time that a database can store, however long its keep", () => {
    expect(computeExpiryMs(settled("succeeded", { keepSeconds: 1e300 }))).toBe(Number.MAX_SAFE_INTEGER);
  });
});
