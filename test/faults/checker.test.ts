import { violationsOf } from "./checker.js";

function goodHistory() {
  const sent = { id: "a", status: "SUCCESS", data: "x" };
  const answer = { id: "a", outcome: "counted", counted: true, state: "succeeded" };
  return {
    name: "stack",
    created: { status: 200, body: { deadline: "1970-01-01T00:00:10Z" } },
    signals: [{ sent, status: 200, sentMs: 1000, body: answer }],
    waits: [{ status: 200, sentMs: 0, answeredMs: 1001, body: { state: "succeeded" } }],
    stored: {
      handle: { state: "succeeded", count: 1, received: 1, failures: 0 },
      signals: [{ ...sent }],
      events: [
        { type: "signal", id: "a", status: "SUCCESS", outcome: "counted", at: "1970-01-01T00:00:01Z" },
        { type: "settled", state: "succeeded" },
      ],
    },
    webhooks: [{ state: "succeeded" }],
  };
}

describe("the fault test's checker", () => {
  it("passes a good history", () => expect(violationsOf(goodHistory())).toEqual([]));

  it.each([
    ["refused", "a signal got a 500", (history) => (history.signals[0].status = 500)],
    ["lost", "a signal is not stored", (history) => history.stored.signals.pop()],
    ["lost", "its data differs", (history) => (history.stored.signals[0].data = "y")],
    [
      "refused",
      "a handle was never made",
      (history) => Object.assign(history, { created: { status: "no answer" }, stored: undefined }),
    ],
    ["lost", "the handle is gone", (history) => delete history.stored],
    ["counted twice", "two answers say counted", (history) => history.signals.push(history.signals[0])],
    ["counted twice", "the timeline counts an id twice", ({ stored }) => stored.events.push(stored.events[0])],
    ["counted twice", "the total is too high", (history) => history.stored.handle.received++],
    ["after the deadline", "a signal was sent then", (history) => (history.signals[0].sentMs = 10_000)],
    [
      "after the deadline",
      "a signal was stored then",
      ({ stored, created }) => (stored.events[0].at = created.body.deadline),
    ],
    ["settled two ways", "a waiter heard otherwise", (history) => (history.waits[0].body.state = "timed_out")],
    ["settled two ways", "a webhook said otherwise", (history) => history.webhooks.push({ state: "failed" })],
    ["settled two ways", "it settled twice", ({ stored }) => stored.events.push(stored.events[1])],
    ["settled two ways", "it succeeded short of its count", (history) => history.stored.handle.count++],
    ["not heard", "a wait ran its full time", (history) => (history.waits[0].answeredMs = 45_000)],
    ["no webhook", "none came", (history) => history.webhooks.pop()],
  ])("says %s when %s", (kind, _, spoil) => {
    const history = goodHistory();
    spoil(history);
    expect(violationsOf(history)).toContainEqual(expect.stringMatching(`^${kind}:`));
  });
});
