// Random beats and reads of data, judged by a small model of what a machine sent.
import assert from "node:assert/strict";
import { AWKWARD, fuzz, FUZZ_TIMEOUT_MS, type Dice } from "./fuzz.js";
import { useFuzzedServer } from "./fuzzed-server.js";

const { server, send } = useFuzzedServer();

const KEPT_BYTES = 64 * 1024;
/** What begins like a secret is masked, so it would not come back as it was sent. */
const OUTPUT = [...AWKWARD.filter((text) => !/^(eyJ|wck_)/.test(text)), "\n", "status=SUCCESS", '{"exit_code":1}'];
const QUERY_PIECES = [
  ..."& = ; % %00 %FF + # id status=SUCCESS exit_code=1 offset=-1 logs=keep".split(" "),
  ...AWKWARD,
];

const call = ({ id, token }, method: string, below: string, body?: Buffer) =>
  send({ method, path: `/signal/${id}/${below}`, headers: { "x-auth-token": token }, body });

/** Only these characters can stand in a request's URL. */
const spoil = ({ mutate }: Dice, query: string) =>
  mutate(Buffer.from(query), QUERY_PIECES)
    .toString("latin1", 0, 4000)
    .replace(/[^!-~]/g, "");

/** All that a beat or a read must leave as it was. */
async function readVerdict(handle) {
  const { state, received, failures, late, deadline, settled_at } = await server.read(handle);
  return { state, received, failures, late, deadline, settled_at, signals: await server.read(handle, "/signals") };
}

function makeOutput({ chance, pick, some, below }: Dice, token: string | null): Buffer {
  const piece = () => {
    if (token !== null && chance(0.15)) return Buffer.from(` <${token}> `);
    if (chance(0.1)) return Buffer.from(some(4, () => 0x80 + below(0x80)));
    return Buffer.from(pick(OUTPUT).repeat(chance(0.02) ? 40 : 1));
  };
  return Buffer.concat([...some(25, piece), Buffer.from(".\n")]);
}

/** A beat for another machine, with something wrong. It may be taken or refused. */
async function sendOddBeat(dice: Dice, handle) {
  const { pick, chance } = dice;
  const offset = pick(["0", "7", "999999999999999", "1e3", "", "0x10"]);
  const query = spoil(dice, `id=other&stream=${pick(["a", "b", "c", "d", "e"])}&offset=${offset}`);
  const body = chance(0.01) ? Buffer.alloc(1024 * 1024 + pick([0, 1]), "é") : makeOutput(dice, handle.token);
  const method = chance(0.9) ? "POST" : pick(["PUT", "GET", "DELETE"]);
  await call(handle, method, `beat${pick(["?", "?", "?", "/?", "&", "/more?"])}${query}`, body);
}

/** Sends one boot's output in pieces, with retries and overlaps. Gives the text that the log must gain. */
async function sendStream(dice: Dice, handle, stream: string, hasGaps: boolean) {
  const { chance, below, pick } = dice;
  const output = makeOutput(dice, hasGaps ? null : handle.token);
  let [next, text, decoder] = [0, "", new TextDecoder("utf-8", { ignoreBOM: true })];
  while (next < output.length) {
    const skipped = hasGaps && chance(0.2) ? below(Math.min(20, output.length - next)) : 0;
    const start = skipped === 0 && chance(0.3) ? below(next + 1) : next + skipped;
    const end = Math.min(output.length, start + below(pick([4, 300, output.length * 2])));
    const offset = start === next && chance(0.3) ? "" : `&offset=${start}`;
    const { answer } = await call(
      handle,
      "POST",
      `beat?id=web-1&stream=${stream}${offset}`,
      output.subarray(start, end),
    );
    if (skipped > 0) decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    text += decoder.decode(output.subarray(Math.max(next, start), end), { stream: true });
    next = Math.max(next, end);
    assert.equal(answer.next, next, JSON.stringify(answer));
    if (chance(0.2)) await sendOddBeat(dice, handle);
  }
  return text;
}

async function tryBeats(dice: Dice) {
  const { chance, pick, below } = dice;
  const handle = await server.create({
    count: pick([1, 2]),
    strict: chance(0.5),
    fail_on_malformed: chance(0.5),
    idle_timeout: pick([null, "20m"]),
    expect: pick([null, ["WEB-1", "other"]]),
  });
  if (chance(0.3)) await server.signal(handle, { id: "other", status: pick(["SUCCESS", "FAILURE", "PROGRESS"]) });
  const before = await readVerdict(handle);
  const hasGaps = chance(0.3);
  let sent = "";
  for (let boot = below(3); boot >= 0; boot--) sent += await sendStream(dice, handle, `boot-${boot}`, hasGaps);

  assert.deepEqual(await readVerdict(handle), before, "a beat changed the handle");
  const log = await server.read(handle, `/machines/${handle.expect?.[0] ?? "web-1"}/log`);
  // A token that is split between beats may show the few characters by which it is recognised.
  const shown = log.text.replace(/<[eyJhbGci]{0,7}\[token\]>/g, "<[token]>");
  const masked = sent.replaceAll(handle.token, "[token]");
  const isCut = Buffer.byteLength(masked) > KEPT_BYTES - 200;
  if (isCut)
    assert.ok(shown.length > KEPT_BYTES / 5 && masked.endsWith(shown.slice(20)), "the log's end is not as sent");
  else assert.equal(shown, masked);
  if (!isCut && !hasGaps) assert.equal(log.dropped, 0);
  await server.ok("DELETE", `/v1/handles/${handle.name}`);
  return isCut ? "long output" : hasGaps ? "output with gaps" : "whole output";
}

const KEYS = ["port", "a b", "é", "0", "length", "__proto__", "constructor", "toString"];
const IDS = ["a", "b", "1", "é x", "__proto__"];
const PRIVATE = "only-for-the-handle";

function makeData(dice: Dice, depth = 0): unknown {
  const { pick, some } = dice;
  const plain = [() => pick(AWKWARD).toWellFormed(), () => pick([0, -1.5, true, false, null])];
  const nested = [
    () => some(2, () => makeData(dice, depth + 1)),
    () => Object.fromEntries(some(3, () => [pick(KEYS), makeData(dice, depth + 1)])),
  ];
  return pick(depth < 2 ? [...plain, ...nested, nested[1]] : plain)();
}

async function tryReads(dice: Dice) {
  const { chance, pick, below } = dice;
  const ids = IDS.filter(() => chance(0.5));
  const leader = await server.create({ count: Math.max(1, ids.length - below(2)), max_failures: pick([0, 5]) });
  const isAllowed = chance(0.85);
  const reader = await server.create({ reads: isAllowed ? [leader.name] : ["another"], fail_on_malformed: true });
  /** The data of each success, and of those that came while the handle could still be read. */
  const [successes, readable] = [new Map<string, unknown>(), new Set<string>()];
  let state = "pending";
  for (const id of ids) {
    const [status, data] = [pick(["SUCCESS", "SUCCESS", "SUCCESS", "FAILURE", "PROGRESS"]), makeData(dice)];
    if (status === "SUCCESS") successes.set(id, data);
    if (status === "SUCCESS" && state !== "failed") readable.add(id);
    ({ state } = (await server.signal(leader, { id, status, data, reason: PRIVATE, log: PRIVATE })).body);
  }
  const before = await Promise.all([leader, reader].map(readVerdict));

  let outcome: string;
  for (let reads = 0; reads < 8; reads++) {
    const [id, field] = [chance(0.7) ? pick(IDS) : null, chance(0.4) ? pick([...KEYS, ...IDS]) : null];
    const query = new URLSearchParams(Object.entries({ id, field }).filter(([, value]) => value !== null)).toString();
    const isSpoilt = chance(0.2);
    const path = `data/${leader.name}?timeout=0&${isSpoilt ? spoil(dice, query) : query}`;
    const read = await call(reader, "GET", path);
    ({ outcome } = read);
    assert.ok(!read.bytes.includes(PRIVATE) && !read.bytes.includes(leader.token), `${path} gave too much away`);
    assert.ok(isAllowed || outcome !== "200", `${path} was not allowed`);
    if (isSpoilt) continue;

    const isThere = id === null ? state === "succeeded" : readable.has(id);
    const whole = id === null ? Object.fromEntries(successes) : successes.get(id);
    const hasField =
      typeof whole === "object" && whole !== null && !Array.isArray(whole) && Object.hasOwn(whole, field);
    if (!isAllowed) assert.equal(outcome, "read_not_allowed", path);
    else if (!isThere) assert.match(outcome, /^(pending|failed)$/, path);
    else if (field !== null && !hasField) assert.equal(outcome, "field_not_found", path);
    else assert.equal(JSON.stringify(read.answer), JSON.stringify(field === null ? whole : whole[field]), path);
  }

  assert.deepEqual(await Promise.all([leader, reader].map(readVerdict)), before, "a read changed a handle");
  for (const { name } of [reader, leader]) await server.ok("DELETE", `/v1/handles/${name}`);
  return `read: ${outcome}`;
}

it(
  "beats and reads change no verdict, and give back what was sent and no more",
  async () => {
    const outcomes = await fuzz("Beats and reads", 30, (dice) => dice.pick([tryBeats, tryReads])(dice));
    const reached = ["whole output", "output with gaps", "read: 200", "read: pending", "read: read_not_allowed"];
    expect(Object.keys(outcomes)).toEqual(expect.arrayContaining(reached));
  },
  FUZZ_TIMEOUT_MS,
);
