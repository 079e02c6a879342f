import { computeDeadlineMs } from "../../src/handles/clock.js";
import { defaultSettings, emptyTally, type Handle, type Settings } from "../../src/handles/handle.js";
import { cancel, create, forget, reset, start, update } from "../../src/handles/lifecycle.js";
import { badJson, isoAt, pending, record, SECOND, settled } from "./fixtures.js";

const NOW_MS = 100 * SECOND;
const reopened = { state: "pending", settledMs: null, headline: null };

it.each([
  ["now", NOW_MS],
  ["manual", null],
] as const)("creates a pending handle whose start is %s", (start, startedMs) => {
  expect(create({ id: "i", project: "p", name: "n" }, { ...defaultSettings, start }, NOW_MS)).toMatchObject({
    handle: { name: "n", state: "pending", generation: 1, tally: emptyTally, createdMs: NOW_MS, startedMs },
    entry: { type: "created" },
  });
});

describe("start", () => {
  it("runs a held clock from now, and keeps what came before", () => {
    expect(start(pending({ start: "manual" }, { received: 1 }), NOW_MS)).toMatchObject({
      handle: { startedMs: NOW_MS, touchedMs: NOW_MS, tally: { received: 1 } },
      entry: { type: "started", reopened: false, deadline: isoAt(160) },
    });
  });

  it("does nothing to a handle that runs or has succeeded", () => {
    expect([pending(), settled("succeeded")].map((handle) => start(handle, NOW_MS))).toEqual([null, null]);
  });

  it.each(["failed", "timed_out", "cancelled"] as const)("reopens one that is %s, with a fresh clock", (state) => {
    expect(start(settled(state, { start: "manual" }), NOW_MS)).toMatchObject({
      handle: { ...reopened, generation: 1, startedMs: NOW_MS },
      entry: { reopened: true, deadline: isoAt(160) },
    });
  });

  it("keeps the results when it reopens, but not that they were late or that a signal was malformed", () => {
    const before = settled("failed", {}, { received: 2, failures: 1, late: 2, lastLateMs: 1, malformed: badJson });
    const { received, failures, late, lastLateMs, malformed } = start(before, NOW_MS).handle.tally;
    expect({ received, failures, late, lastLateMs, malformed }).toEqual({ received: 2, failures: 1, late: 0 });
  });
});

describe("cancel", () => {
  it("says how far the handle had come when no reason is given", () => {
    expect(cancel(pending({ count: 3 }, { received: 1 }), null, NOW_MS)).toMatchObject({
      state: "cancelled",
      settledMs: NOW_MS,
      headline: "Cancelled with 1 of 3 received",
    });
  });

  it("keeps a reason to one short line, with no key in it", () => {
    const key = `wck_${"k".repeat(40)}`;
    const { headline } = cancel(pending(), `wrong\nimage ${key} ${"x".repeat(1000)}`, NOW_MS);
    expect(headline).toMatch(/^Cancelled: wrong image .{1,500}$/);
    expect(headline).not.toContain(key);
  });

  it("leaves a settled handle alone", () => {
    expect(cancel(settled("succeeded"), "too late", NOW_MS)).toEqual(settled("succeeded"));
  });
});

describe("reset", () => {
  const heard = { received: 1, failures: 1, rejections: 2, nextAutomaticId: 3, boundTokens: 4, lastRefusal: badJson };

  it("begins a generation that has heard nothing", () => {
    const { handle, entry } = reset(settled("failed", {}, heard), false, NOW_MS);
    expect(handle).toMatchObject({ ...reopened, generation: 2, startedMs: NOW_MS, createdMs: 0, tally: emptyTally });
    expect(handle.tally.lastRefusal).toBeUndefined();
    expect(entry.type).toBe("reset");
  });

  it("holds a manual clock again, and goes on counting the tokens that it keeps", () => {
    const started = start(pending({ start: "manual" }, heard), 0).handle;
    expect(reset(started, true, NOW_MS).handle).toMatchObject({ startedMs: null, tally: { boundTokens: 4 } });
  });
});

describe("forget", () => {
  const success = record("a", "SUCCESS");

  it("reopens a succeeded handle that is then short", () => {
    expect(forget(settled("succeeded", {}, { received: 1 }), "a", success, NOW_MS)).toMatchObject({
      handle: { ...reopened, startedMs: NOW_MS, tally: { received: 0 } },
      entry: { type: "forgotten", id: "a", reopened: true },
    });
  });

  it("leaves it succeeded while it has enough", () => {
    const { handle, entry } = forget(settled("succeeded", {}, { received: 2 }), "a", success, NOW_MS);
    expect([handle.state, handle.tally.received, entry.reopened]).toEqual(["succeeded", 1, false]);
  });

  it("takes a failure off the tally, but leaves the reopening to start", () => {
    const { handle } = forget(settled("failed", {}, { failures: 1 }), "a", record("a", "FAILURE"), NOW_MS);
    expect(handle).toMatchObject({ state: "failed", tally: { failures: 0 } });
  });

  it("changes no count for an id with no record, and no longer calls that id shared", () => {
    const { handle } = forget(pending({ count: 2 }, { received: 1, sharedIds: ["a", "b"] }), "a", undefined, NOW_MS);
    expect(handle.tally).toMatchObject({ received: 1, sharedIds: ["b"] });
  });
});

describe("update", () => {
  const change = (handle: Handle, settings: Partial<Settings>, name: string, nowMs = 30 * SECOND) =>
    update(handle, { ...handle.settings, ...settings }, [name], nowMs);

  it("runs a new timeout from the change, and leaves the deadline alone for another setting", () => {
    expect(computeDeadlineMs(change(pending(), { timeoutSeconds: 10 }, "timeout").handle)).toBe(40 * SECOND);
    expect(computeDeadlineMs(change(pending(), { count: 2 }, "count").handle)).toBe(60 * SECOND);
  });

  it("runs a new idle timeout from the change, so that earlier silence does not end the handle", () => {
    const { handle } = change(pending({}, { lastSignalMs: 0 }), { idleTimeoutSeconds: 5 }, "idle_timeout");
    expect(computeDeadlineMs(handle)).toBe(35 * SECOND);
  });

  it("starts no held clock", () => {
    expect(
      computeDeadlineMs(change(pending({ start: "manual" }), { timeoutSeconds: 10 }, "timeout").handle),
    ).toBeNull();
  });

  it.each([
    ["count", { count: 2 }],
    ["expect", { expected: 2 }],
  ])("reopens a succeeded handle that its new %s leaves short", (name, settings) => {
    expect(change(settled("succeeded", {}, { received: 1 }), settings, name, NOW_MS)).toMatchObject({
      handle: { ...reopened, startedMs: NOW_MS },
      entry: { type: "updated", settings: [name], reopened: true },
    });
  });

  it.each([
    ["timeout", { timeoutSeconds: 999 }],
    ["count", { count: 1 }],
  ])("does not undo a timeout for a new %s", (name, settings) => {
    const { handle } = change(settled("timed_out", { count: 2 }, { received: 1 }), settings, name, NOW_MS);
    expect(handle).toMatchObject({ state: "timed_out", deadlineMs: 60 * SECOND, settings });
  });
});
