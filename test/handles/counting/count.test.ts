import { admit } from "../../../src/handles/counting/admit.js";
import { countSignal, HANDLE_LIMIT_BYTES } from "../../../src/handles/counting/count.js";
import { buildSpelling } from "../../../src/handles/settings/spelling.js";
import { pending, record, settled } from "../fixtures.js";

const signal = (status: string, more = {}) => ({
  ...{ status, id: null, fallbackIds: [], reason: null, dataJson: null, log: null, notes: [] },
  ...more,
});

describe("admitting a signal", () => {
  const admitted = (settings: object, sent, boundId = null, expect = null) =>
    admit(pending({ expected: expect?.length ?? null, ...settings }).settings, sent, boundId, buildSpelling(expect));

  it.each([
    ["no_id", {}, null, ["a"]],
    ["not_in_expect", { id: "b" }, null, ["a"]],
    ["bound_to_another", { id: "b" }, "a", null],
  ])("refuses a success for %s, and takes a failure with a note", (cause, fields, boundId, ids) => {
    expect(admitted({}, signal("SUCCESS", fields), boundId, ids)).toMatchObject({ code: "unexpected_id", cause });
    expect(admitted({}, signal("FAILURE", fields), boundId, ids)).toMatchObject({
      signal: { notes: [{ code: "unexpected_id" }] },
    });
  });

  it("spells an id as expect does, choosing among a sender's names", () => {
    expect(admitted({}, signal("SUCCESS", { fallbackIds: ["i-1", "WEB"] }), null, ["web"]).id).toBe("web");
  });

  it("turns a note into a refusal on a strict handle, except for a failure", () => {
    const notes = [{ code: "field_spelling", detail: "Status" }];
    expect(admitted({ strict: true }, signal("SUCCESS", { notes })).code).toBe("field_spelling");
    expect(admitted({ strict: true }, signal("FAILURE", { notes })).code).toBeUndefined();
  });

  it.each([
    ["SUCCESS", 2, null, "invalid_id"],
    ["SUCCESS", 2, "a", undefined],
    ["SUCCESS", 1, null, undefined],
    ["FAILURE", 2, null, undefined],
  ])("a %s that may come twice, for a count of %i and the bound id %s, gets %s", (status, count, boundId, code) => {
    expect(admitted({ count }, signal(status, { mayComeTwice: true }), boundId).code).toBe(code);
  });
});

describe("counting a signal", () => {
  const counted = (handle, sent, previous?) =>
    countSignal(handle, { signal: sent, id: "a", automatic: false, stray: false, source: "192.0.2.1" }, previous, 5);

  it.each([
    [undefined, "SUCCESS", "counted", "SUCCESS"],
    ["PROGRESS", "FAILURE", "counted", "FAILURE"],
    ["SUCCESS", "FAILURE", "counted", "FAILURE"],
    ["SUCCESS", "SUCCESS", "duplicate", "SUCCESS"],
    ["FAILURE", "SUCCESS", "duplicate", undefined],
    ["SUCCESS", "PROGRESS", "progress", undefined],
  ])("after %s, a %s has the outcome %s and stores %s", (before, status, outcome, stored) => {
    const result = counted(pending(), signal(status), before && record("a", before));
    expect([result.outcome, result.record?.status]).toEqual([outcome, stored]);
  });

  it("marks a result as late once the handle has settled", () => {
    expect(counted(settled("timed_out"), signal("SUCCESS"))).toMatchObject({ outcome: "late", record: { late: true } });
  });

  it.each([null, " "])("leaves the stage as it was for progress whose reason is %j", (reason) => {
    const stage = record("a", "PROGRESS", { reason: "installing" });
    expect(counted(pending(), signal("PROGRESS", { reason }), stage).record.reason).toBe("installing");
  });

  it("keeps the data that a repeated success leaves out", () => {
    expect(counted(pending(), signal("SUCCESS"), record("a", "SUCCESS", { dataJson: "1" })).record.dataJson).toBe("1");
  });

  it("refuses a success whose data has no room, and takes a failure without its data", () => {
    const full = pending({}, { bytes: HANDLE_LIMIT_BYTES });
    expect(counted(full, signal("SUCCESS", { dataJson: "1" })).code).toBe("handle_full");
    expect(counted(full, signal("FAILURE", { dataJson: "1" })).record).toMatchObject({ dataJson: null });
  });
});
