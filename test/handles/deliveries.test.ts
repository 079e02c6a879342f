import {
  isPaused,
  isRecovering,
  parseRetryAfterMs,
  scheduleRetryMs,
  updateThrottle,
} from "../../src/handles/deliveries.js";
import { SECOND } from "./fixtures.js";

const HOUR_MS = 3600 * SECOND;
const NOW_MS = 100 * SECOND;

it.each([
  [undefined, 0],
  ["120", 120 * SECOND],
  [new Date(NOW_MS + 30 * SECOND).toUTCString(), 30 * SECOND],
  [new Date(0).toUTCString(), 0],
  ["soon", 0],
  ["86400", HOUR_MS],
])("takes a Retry-After of %j for a pause of %i ms", (retryAfter, pauseMs) => {
  expect(parseRetryAfterMs(retryAfter, NOW_MS)).toBe(pauseMs);
});

describe("a delivery", () => {
  it("is tried again first within 5 s, and then for over a day", () => {
    const times = [0];
    while (times.at(-1) !== null) times.push(scheduleRetryMs(times.length, 0, times.at(-1), 0));
    expect(times[1]).toBeLessThan(5000);
    expect(times.at(-2) / HOUR_MS).toBeCloseTo(25.9, 1);
  });

  it("is given up neither for many restarts in a short time, nor for one long outage", () => {
    expect(scheduleRetryMs(50, 0, HOUR_MS, 0)).toBe(2 * HOUR_MS);
    expect(scheduleRetryMs(1, 0, 100 * HOUR_MS, 0)).toBe(100 * HOUR_MS + 2000);
  });

  it("waits up to a fifth longer, at random", () => {
    expect([0, 0.5, 1].map((random) => scheduleRetryMs(2, 0, 0, random))).toEqual([5000, 5500, 6000]);
  });
});

describe("a webhook", () => {
  const free = { pauses: 0, pausedUntilMs: null };
  const overloaded = { error: "429", overloaded: true };

  it("pauses twice as long for each overload in a row, up to a minute", () => {
    let throttle = free;
    const seconds = Array.from({ length: 8 }, () => {
      const nowMs = throttle.pausedUntilMs ?? 0;
      throttle = updateThrottle(throttle, overloaded, nowMs, 0);
      return (throttle.pausedUntilMs - nowMs) / SECOND;
    });
    expect(seconds).toEqual([1, 2, 4, 8, 16, 32, 60, 60]);
  });

  it("pauses for as long as any failure asks, and up to a fifth longer", () => {
    const asking = { error: "503", askedMs: 90 * SECOND };
    expect([0, 1].map((random) => updateThrottle(free, asking, 0, random).pausedUntilMs / SECOND)).toEqual([90, 108]);
  });

  it("does not pause for other failures", () => {
    expect(updateThrottle(free, { error: "500" }, 0, 0)).toEqual(free);
  });

  it("takes only a later Retry-After from the answers that come during a pause", () => {
    const paused = { pauses: 1, pausedUntilMs: 5000 };
    for (const attempt of [overloaded, { error: null }, { ...overloaded, askedMs: 2000 }])
      expect(updateThrottle(paused, attempt, 1000, 0)).toEqual(paused);
    expect(updateThrottle(paused, { ...overloaded, askedMs: 9000 }, 1000, 0)).toEqual({
      pauses: 1,
      pausedUntilMs: 10_000,
    });
  });

  it("is back at full pace when it has had a success and 10 s have passed", () => {
    const paused = updateThrottle(free, overloaded, 0, 0);
    expect([999, 1000].map((nowMs) => isPaused(paused, nowMs))).toEqual([true, false]);
    expect(isRecovering(paused, HOUR_MS)).toBe(true);
    const answered = updateThrottle(paused, { error: null }, 1000, 0);
    expect([10_999, 11_000].map((nowMs) => isRecovering(answered, nowMs))).toEqual([true, false]);
  });
});
