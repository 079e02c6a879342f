import assert from "node:assert/strict";
import { refusals } from "../../src/problems/refusals.js";
import { makeExcerpt } from "../../src/signals/excerpt.js";
import { readSignal } from "../../src/signals/read.js";
import type { Reading, SignalRequest } from "../../src/signals/signal.js";
import { request, TOKEN, verdictOf } from "../signals/support.js";
import { fuzz, FUZZ_TIMEOUT_MS, SENTENCE } from "./fuzz.js";
import { saysSuccess } from "./second-reading.js";
import { signalRequest } from "./signals.js";

function check(sent: SignalRequest, reading: Reading) {
  assert.ok(Buffer.byteLength(makeExcerpt(sent, reading).text) <= 2048, "the excerpt is too long");
  if ("refusal" in reading) {
    const { code, detail, hint } = reading.refusal;
    assert.ok(code in refusals, `${code} is no refusal`);
    assert.match(detail, SENTENCE);
    assert.match(hint, SENTENCE);
    assert.ok(!("example" in reading.refusal), "the line was not written");
    assert.ok(!detail.includes(TOKEN.slice(0, 20)), "the detail holds a token");
  }
  const stored = "signal" in reading ? reading.signal : reading.failure;
  if (stored === undefined) return;
  const { dataJson, ...told } = stored;
  if (told.status === "SUCCESS") assert.ok(saysSuccess(sent), "a false success");
  for (const { detail } of told.notes) assert.match(detail, SENTENCE);
  for (const id of [told.id ?? "none", ...told.fallbackIds]) assert.match(id, /^[^\p{Cc}\p{Cs}]{1,255}$/u);
  assert.ok(Array.from(told.reason ?? "").length <= 4096 && Array.from(told.log ?? "").length <= 16_384, "too long");
  assert.ok(!JSON.stringify(told).includes(TOKEN), "a token is not masked");
  JSON.parse(dataJson ?? "null");
}

it.each([
  '{"status":"FAILURE","status":"SUCCESS"}',
  '{"state":"FAILURE"}',
  "id=a",
  "status=SUCCESS&exit_code=1",
  '{"origin":"cloudinit","name":"modules-final","event_type":"finish","result":"FAIL"}',
])("the second reading finds no success in %s", (body) => {
  expect(saysSuccess(request(body))).toBe(false);
});

it(
  "the reader never throws, takes no false success, and explains each refusal",
  async () => {
    const outcomes = await fuzz("The reader", 5000, async (dice) => {
      const sent = signalRequest(dice);
      try {
        const reading = await readSignal(sent);
        check(sent, reading);
        return verdictOf(reading);
      } catch (error) {
        const shown = JSON.stringify({ ...sent, body: sent.body.toString("latin1") });
        throw new Error(`${error.message}\n${shown}`, { cause: error });
      }
    });
    const reached = ["SUCCESS", "FAILURE", "PROGRESS", "invalid_json", "unreadable_body", "conflicting_fields"];
    expect(Object.keys(outcomes)).toEqual(expect.arrayContaining(reached));
  },
  FUZZ_TIMEOUT_MS,
);
