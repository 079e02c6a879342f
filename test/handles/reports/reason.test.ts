import type { Handle } from "../../../src/handles/handle.js";
import { renderHeadline, renderReason, type Evidence } from "../../../src/handles/reports/reason.js";
import { problemTypes } from "../../../src/problems/problem.js";
import { badJson, pending, SECOND, settled } from "../fixtures.js";

const heard = (id: string, reason: string, seconds = 0) => ({ id, reason, atMs: seconds * SECOND });
const headline = (handle: Handle, evidence: Partial<Evidence> = {}) =>
  renderHeadline(handle, { missing: [], failed: [], inProgress: [], ...evidence }, 30 * SECOND);

describe("the headline", () => {
  it("gives the count, and says when the clock is held", () => {
    expect(headline(settled("succeeded", { count: 2 }, { received: 2 }))).toBe("2 of 2 received");
    expect(headline(pending({ start: "manual" }))).toBe("0 of 1 received; the clock has not been started");
  });

  it("names missing ids and counts the rest, of which a stray failure is none", () => {
    const handle = pending({ expected: 9, maxFailures: 1 }, { received: 2, failures: 1, strays: 1 });
    expect(headline(handle, { missing: ["a", "b"] })).toBe("2 of 9 received; missing a, b and 5 more");
  });

  it("dates progress from now while the handle is pending, and from the deadline once it has timed out", () => {
    const inProgress = [heard("a", "booting", 29.5), heard("", "installing", 20)];
    expect(headline(pending(), { inProgress })).toBe(
      '0 of 1 received; last progress "booting" from a, under 1s ago, and "installing", 10s ago',
    );
    expect(headline(settled("timed_out", {}, { lastSignalMs: 20 * SECOND }), { inProgress: inProgress.slice(1) })).toBe(
      '0 of 1 received; last progress "installing", 40s before the deadline',
    );
  });

  it("dates the last signal of a timeout that has no progress to show", () => {
    const handle = settled("timed_out", { count: 2 }, { received: 1, lastSignalMs: 15 * SECOND });
    expect(headline(handle)).toBe("1 of 2 received; last signal 45s before the deadline");
  });

  it("names the idle timeout only when that is the one that ran out", () => {
    const handle = settled("timed_out", { idleTimeoutSeconds: 10 }, { lastSignalMs: 0 });
    expect(headline({ ...handle, deadlineMs: 10 * SECOND })).toContain("; no signal for 10s, the idle timeout");
    expect(headline(handle)).not.toContain("idle");
  });

  it("begins with the failures of a failed handle, and counts those that it does not name", () => {
    const failed = [heard("a", "no disk"), heard("b", "no net")];
    expect(headline(settled("failed", { count: 9 }, { failures: 5 }), { failed })).toBe(
      "a failed: no disk; b failed: no net; 3 more failed; 0 of 9 received",
    );
  });

  it("tells of a tolerated failure after the count", () => {
    const handle = settled("succeeded", { maxFailures: 1 }, { received: 1, failures: 1 });
    expect(headline(handle, { failed: [heard("a", "no disk")] })).toBe("1 of 1 received; a failed: no disk");
  });

  it("says that too few are left only when the failures alone would have been tolerated", () => {
    const failedWith = (maxFailures: number) =>
      headline(settled("failed", { expected: 2, maxFailures }, { failures: 1 }), { failed: [heard("a", "no disk")] });
    expect(failedWith(1)).toContain("too few expected ids are left");
    expect(failedWith(0)).not.toContain("too few");
  });

  it("gives the malformed signal that failed a handle, and the reason does not repeat it", () => {
    const tally = { malformed: badJson, lastRefusal: badJson, rejections: 1 };
    const handle = settled("failed", { failOnMalformed: true }, tally);
    expect(renderReason(handle, headline(handle))).toBe(
      "A signal was malformed, invalid_json (cut_short) from a: The body ends early; 0 of 1 received",
    );
  });

  it.each(["failed", "timed_out"] as const)("of a handle that has %s is one short line, whatever was sent", (state) => {
    const [id, text] = ["i\n".repeat(127), "\u001b[2Jword\r\n".repeat(400)];
    const evidence = {
      missing: Array(5).fill(id),
      failed: Array(3).fill(heard(id, text)),
      inProgress: Array(2).fill(heard(id, text)),
    };
    expect(headline(settled(state, { expected: 99 }, { failures: 9 }), evidence)).toMatch(/^\P{Cc}{100,1200}$/u);
  });
});

describe("after the headline, the reason", () => {
  const rest = (state: Handle["state"], tally = {}) => renderReason(settled(state, {}, tally), "V");

  it("has nothing when there is nothing to add", () => {
    expect(rest("succeeded")).toBe("V");
  });

  it("counts refusals and explains the last", () => {
    const explained = "for invalid_json (cut_short) from a: The body ends early";
    expect(rest("succeeded", { rejections: 1, lastRefusal: badJson })).toBe(`V; 1 signal refused ${explained}`);
    expect(rest("succeeded", { rejections: 3, lastRefusal: badJson })).toBe(
      `V; 3 signals refused, the last ${explained}`,
    );
  });

  it("explains a stranger's refusal in the catalogue's words", () => {
    const lastRefusal = { code: "token_invalid", cause: null, detail: null, id: null };
    expect(rest("succeeded", { rejections: 1, lastRefusal })).toBe(
      `V; 1 signal refused for token_invalid: ${problemTypes.token_invalid.title}`,
    );
  });

  it.each([
    ["the sentences that fit", `First. Second. ${"x".repeat(300)}.`, "First. Second"],
    ["no full stop inside quotes for an end", `It has "a. b" and ${"x".repeat(300)}.`, problemTypes.invalid_json.title],
  ])("takes of a long detail %s", (_, detail, told) => {
    expect(rest("succeeded", { rejections: 1, lastRefusal: { ...badJson, detail } }).split("from a: ")[1]).toBe(told);
  });

  it("names ids that seem to be shared", () => {
    expect(rest("succeeded", { sharedIds: ["a"] })).toBe("V; several senders seem to share the id a");
    expect(rest("succeeded", { sharedIds: ["a", "b"] })).toBe("V; several senders seem to share the ids a, b");
  });

  it("names failures that came after a success in one short line, whatever was sent", () => {
    const lateFailures = Array(4).fill(heard("i\n".repeat(127), "\u001b[2Jword\r\n".repeat(400)));
    const reason = renderReason(settled("succeeded", {}, { failures: 9 }), "V", { lateFailures });
    expect(reason).toMatch(/^V; afterwards \P{Cc}{100,700}; more failed, 9 in all$/u);
  });

  it("says how late signals were", () => {
    const at = { lastSignalMs: 90 * SECOND, lastLateMs: 90 * SECOND };
    expect(rest("timed_out", { ...at, late: 1 })).toBe("V; 1 signal came late, 30s after the deadline");
    expect(rest("failed", { ...at, late: 2 })).toBe("V; 2 signals came late, the last 30s after the end");
  });

  it("says that nothing reached a handle only when it timed out with no signal and no refusal", () => {
    expect(rest("timed_out")).toContain("nothing ever reached this handle");
    for (const reason of [
      rest("cancelled"),
      rest("timed_out", { lastSignalMs: 0 }),
      rest("timed_out", { rejections: 1, lastRefusal: badJson }),
    ])
      expect(reason).not.toContain("nothing ever");
  });
});
