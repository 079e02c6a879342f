import assert from "node:assert/strict";
import { routes } from "../../src/api/routes.js";
import { eventually } from "../support/processes.js";
import { startReceiver } from "../support/receiver.js";
import { apiCall, NAMES } from "./calls.js";
import { AWKWARD, fuzz, FUZZ_TIMEOUT_MS, type Dice } from "./fuzz.js";
import { showOnFailure, useFuzzedServer } from "./fuzzed-server.js";
import { saysSuccess } from "./second-reading.js";
import { signalRequest } from "./signals.js";

const asHeader = (bytes: Buffer) => bytes.toString("latin1").replace(/[^ -~\x80-\xff]/g, "");

const { server, send, asAdmin } = useFuzzedServer();

/** The request ids of refused signals. */
const refused: string[] = [];

async function tryCall(dice: Dice, receiver: string) {
  const { operation, ...call } = apiCall(dice, receiver);
  const key = asHeader(dice.mutate(Buffer.from(server.adminKey), AWKWARD));
  const headers = dice.pick([
    ...Array(40).fill({}),
    { authorization: `Bearer ${key}` },
    { "content-encoding": dice.pick(["gzip", "br", "deflate", "nope", "__proto__"]) },
    { "content-type": asHeader(Buffer.from(`a/b; charset=${dice.pick(AWKWARD)}`)) },
  ]);
  const { outcome, answer } = await asAdmin({ ...call, headers });
  if (outcome !== "200" || operation === undefined) return outcome;
  return showOnFailure({ ...call, headers }, async () => {
    assert.ok(headers.authorization === undefined || key.trim() === server.adminKey, "a wrong key was let in");
    const schema = routes[operation].answer;
    if (typeof schema !== "string") schema.parse(answer);
    // A late failure may have replaced a success.
    if (answer.state === "succeeded" && "failures" in answer)
      assert.ok(answer.received + answer.failures >= answer.count, "a handle succeeded short of its count");
    return outcome;
  });
}

async function trySignal(dice: Dice) {
  const read = { method: "GET", path: `/v1/handles/${dice.pick(NAMES)}` };
  const { outcome: found, answer: before } = await asAdmin(read);
  if (found !== "200") return (await asAdmin({ ...read, method: "PUT" })).outcome;
  const signal = signalRequest(dice);
  const token = dice.chance(0.9) ? before.token : asHeader(dice.mutate(Buffer.from(before.token), AWKWARD));
  const headers = {
    "x-auth-token": token,
    ...(signal.contentType && { "content-type": signal.contentType }),
    ...(signal.contentEncoding && { "content-encoding": signal.contentEncoding }),
  };
  const sent = { method: "POST", path: `/signal/${before.id}?${signal.query}`, headers, body: signal.body };
  const { outcome, answer } = await send(sent);
  const { answer: after } = await asAdmin(read);
  return showOnFailure(sent, async () => {
    if (outcome === "200") assert.equal(token.trim(), before.token, "a wrong token was let in");
    else if (outcome !== "rate_limited") refused.push(answer.request_id);
    if (after.id === before.id && after.received > before.received)
      assert.ok(outcome === "200" && saysSuccess(signal), "a false success");
    return outcome;
  });
}

/** A beat or a read of data, with values of every wrong kind. Neither may count. */
async function tryMachineCall(dice: Dice) {
  const read = { method: "GET", path: `/v1/handles/${dice.pick(NAMES)}` };
  const { outcome: found, answer: before } = await asAdmin(read);
  if (found !== "200") return found;
  const [method, below, names] = dice.pick([
    ["POST", "beat?", ["id", "offset", "stream", "logs"]],
    ["GET", `data/${dice.pick(NAMES)}?timeout=0&`, ["id", "field"]],
  ]);
  const value = () => (dice.chance(0.7) ? dice.pick(["1", "0", "999999999999999"]) : dice.pick(AWKWARD));
  const query = new URLSearchParams(names.filter(() => dice.chance(0.6)).map((name) => [name, value().slice(0, 1000)]));
  const body = dice.mutate(Buffer.from(`status=SUCCESS é ${before.token}\n`), AWKWARD);
  const sent = {
    method,
    path: `/signal/${before.id}/${below}${query}`,
    headers: { "x-auth-token": before.token },
    body: method === "POST" || dice.chance(0.1) ? body : undefined,
  };
  const { outcome, answer } = await send(sent);
  if (!["200", "pending", "failed", "cancelled", "field_not_found"].includes(outcome)) refused.push(answer.request_id);
  const { answer: after } = await asAdmin(read);
  return showOnFailure(sent, async () => {
    assert.deepEqual([after.received, after.failures], [before.received, before.failures], "it counted");
    return outcome;
  });
}

it(
  "the server never fails, takes no false success, and explains and logs each refusal",
  async () => {
    const receiver = (await startReceiver()).url;
    const outcomes = await fuzz(expect.getState().currentTestName.split(" the ")[0], 500, (dice) =>
      dice.chance(0.35) ? dice.pick([trySignal, trySignal, tryMachineCall])(dice) : tryCall(dice, receiver),
    );
    const reached = ["200", "invalid_request", "unauthorized", "invalid_json", "token_invalid"];
    expect(Object.keys(outcomes)).toEqual(expect.arrayContaining(reached));
    await eventually(() => server.log().includes(refused.at(-1)));
    const logged = new Set(server.logged("signal_rejected").map((line) => line.request_id));
    expect(refused.filter((id) => !logged.has(id))).toEqual([]);
    expect(server.logged("planted")).toEqual([]);
  },
  FUZZ_TIMEOUT_MS,
);
