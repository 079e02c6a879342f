import { refuse, type Rejection } from "../../../src/handles/counting/refuse.js";
import { problem } from "../../../src/problems/problem.js";
import { badJson, pending, settled } from "../fixtures.js";

const fromMachine: Rejection = {
  refusal: problem("invalid_json", badJson.detail, { cause: "cut_short", hint: "Send it whole." }),
  goodToken: true,
  id: "a",
  source: "192.0.2.1",
  userAgent: null,
  requestId: "r",
  excerpt: "{",
};
const fromStranger = { ...fromMachine, refusal: problem("token_invalid", "A stranger's words."), goodToken: false };

it("counts a refusal, keeps it for the reason, and enters it in the timeline", () => {
  expect(refuse(pending({}, { rejections: 2 }), fromMachine)).toMatchObject({
    handle: { state: "pending", tally: { rejections: 3, failures: 0, lastRefusal: badJson } },
    group: "refusal",
    entry: { type: "rejected", ...badJson, hint: "Send it whole.", source: "192.0.2.1", request_id: "r", excerpt: "{" },
  });
});

it("keeps none of a stranger's text for the reason, and believes no id of theirs", () => {
  const { handle, group, entry } = refuse(pending(), fromStranger);
  expect(handle.tally.lastRefusal).toEqual({ code: "token_invalid", cause: null, detail: null, id: null });
  expect([group, entry.id]).toEqual(["stranger", null]);
});

it("lets no stranger push a machine's refusal out of the reason, in either order", () => {
  for (const [first, second] of [
    [fromMachine, fromStranger],
    [fromStranger, fromMachine],
  ]) {
    const { handle } = refuse(refuse(pending(), first).handle, second);
    expect(handle.tally).toMatchObject({ rejections: 2, lastRefusal: badJson });
  }
});

it("takes no refusal for a sign of life", () => {
  expect(refuse(pending({ idleTimeoutSeconds: 5 }), fromMachine).handle.tally.lastSignalMs).toBeUndefined();
});

describe("with fail_on_malformed", () => {
  const wary = pending({ failOnMalformed: true });

  it("a machine's first malformed signal is the one that fails the handle", () => {
    const next = { ...fromMachine, refusal: problem("unknown_field", "Another.") };
    const { tally } = refuse(refuse(wary, fromMachine).handle, next).handle;
    expect(tally).toMatchObject({ malformed: badJson, lastRefusal: { code: "unknown_field" } });
  });

  it.each([
    ["a stranger", wary, { ...fromMachine, goodToken: false }],
    ["an operator", wary, { ...fromMachine, source: "key:admin" }],
    ["a refusal of a well-formed signal", wary, { ...fromMachine, refusal: problem("handle_full", "It is full.") }],
    ["a signal after the end", settled("succeeded", { failOnMalformed: true }), fromMachine],
    ["a handle that does not ask for it", pending(), fromMachine],
  ])("%s fails nothing", (_, handle, rejection) => {
    expect(refuse(handle, rejection).handle.tally.malformed).toBeUndefined();
  });
});
