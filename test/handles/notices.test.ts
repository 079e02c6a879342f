import { buildNotice } from "../../src/handles/notices.js";
import { badJson, isoAt, pending, SECOND, settled } from "./fixtures.js";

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
