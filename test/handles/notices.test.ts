import { parseRetryAfterMs, scheduleRetryMs, buildNotice } from "../../src/handles/notices.js";
import { badJson, isoAt, pending, SECOND, settled } from "./fixtures.js";

const HOUR_MS = 3600 * SECOND;
const NOW_MS = 100 * SECOND;

describe("webhooks", () => {
  const told = { ...badJson, hint: "Send it whole.", source: "192.0.2.1", request_id: "r" };
  const rejected = { type: "rejected", ...told, excerpt: "a secret" } as const;

  it.each(["succeeded", "failed", "timed_out", "cancelled"] as const)("hear of %s as of when it was so", (state) => {
    const notice = buildNotice(settled(state), "life", { type: "settled", state, reason: "why" }, NOW_MS);
    expect(notice.event).toBe(`handle.${state}`);
    expect(JSON.parse(notice.payload())).toMatchObject({
      type: `handle.${state}`,
      timestamp: isoAt(60),
      data: { name: "web", state, reason: "why" },
    });
  });

  it("hear of a refusal with a good token, but not of its body", () => {
    const notice = buildNotice(pending({ labels: { env: "prod" } }), "refusal", rejected, NOW_MS);
    expect(JSON.parse(notice.payload())).toEqual({
      type: "signal.rejected",
      timestamp: isoAt(100),
      data: { handle: "web", project: "default", labels: { env: "prod" }, ...told },
    });
  });

  it("hear nothing of a stranger's refusal, or of other entries", () => {
    expect(buildNotice(pending(), "stranger", rejected, NOW_MS)).toBeUndefined();
    for (const type of ["created", "reset"] as const)
      expect(buildNotice(pending(), "life", { type }, 0)).toBeUndefined();
  });
});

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
    while (times.at(-1) !== null) times.push(scheduleRetryMs(times.length, 0, times.at(-1)));
    expect(times[1]).toBeLessThan(5000);
    expect(times.at(-2) / HOUR_MS).toBeCloseTo(25.9, 1);
  });

  it("is given up neither for many restarts in a short time, nor for one long outage", () => {
    expect(scheduleRetryMs(50, 0, HOUR_MS)).toBe(2 * HOUR_MS);
    expect(scheduleRetryMs(1, 0, 100 * HOUR_MS)).toBe(100 * HOUR_MS + 2000);
  });

  it("waits longer when its receiver asks, but never less", () => {
    expect([1, 90 * SECOND].map((askedMs) => scheduleRetryMs(1, 0, 0, askedMs))).toEqual([2 * SECOND, 90 * SECOND]);
  });
});
