import { summarizeHandle } from "../../../src/handles/reports/summary.js";
import { badJson, isoAt, pending, settled } from "../fixtures.js";

it("shows a handle under the API's names", () => {
  const settings = { expected: 9, maxFailures: 2, idleTimeoutSeconds: 30, strict: true, labels: { env: "prod" } };
  const handle = settled("timed_out", settings, { received: 4, failures: 1, late: 3, rejections: 5 });
  expect(summarizeHandle({ handle, reason: "why" })).toMatchObject({
    ...{ name: "web", id: handle.id, project: "default", generation: 1, state: "timed_out", reason: "why" },
    ...{ count: 9, received: 4, failures: 1, late: 3, rejections: 5 },
    ...{ timeout: 60, start: "now", max_failures: 2, idle_timeout: 30, strict: true, fail_on_malformed: false },
    ...{ keep: 30 * 86_400, labels: { env: "prod" } },
    ...{ created_at: isoAt(0), started_at: isoAt(0), deadline: isoAt(60), settled_at: isoAt(60) },
  });
});

it("has null for times that have not come", () => {
  const summary = summarizeHandle({ handle: pending({ start: "manual" }), reason: "" });
  expect(summary).toMatchObject({ started_at: null, deadline: null, settled_at: null });
});

it("holds no text from senders beside the reason", () => {
  const handle = pending({}, { lastRefusal: badJson, malformed: badJson, sharedIds: ["localhost"] });
  expect(JSON.stringify(summarizeHandle({ handle, reason: "" }))).not.toMatch(/ends early|localhost/);
});
