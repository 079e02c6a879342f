// Takes random steps on the engine and on the model alike, and compares what each says.
import { countReceived } from "../../src/handles/replacement/checkpoint.js";
import { problem } from "../../src/problems/problem.js";
import type { EngineClient } from "../../src/service/engine-client.js";
import { origin } from "../engine/support.js";
import { seeded } from "../support/random.js";
import { defaults, Model, type Token } from "./model.js";

const NAMES = ["web", "db", "cache"];
const IDS = ["a", "b", "c", "d", "2", "__proto__"];
const SETTINGS = {
  count: [null, 1, 2, 3, 4],
  timeoutSeconds: [5, 20, 60],
  start: ["now", "now", "manual"],
  expect: [null, null, ["a", "b"], ["c", "a", "b"], ["b", "d", "2", "a"]],
  maxFailures: [0, 1, 3],
  idleTimeoutSeconds: [null, null, 2, 10],
  failOnMalformed: [false, false, true],
  lostAfterSeconds: [null, 3, 3, 7],
};
const STATUSES = [...Array(7).fill("SUCCESS"), "FAILURE", "PROGRESS", "PROGRESS", "MALFORMED"];
const WHOLE_TIMELINE = { afterSeq: 0, beforeSeq: 1e9, newestFirst: false, limit: 1e6 };

/** Runs one seed, in a project of its own. Each step goes through any of `nodes`. Gives the kinds of thing that happened. */
export async function simulate(nodes: EngineClient[], clock: { nowMs: number }, seed: number, steps: number) {
  const { pick, chance } = seeded(seed);
  const project = `seed-${seed}`;
  const node = () => pick(nodes);
  const models = new Map<string, Model>();
  const claims = new Map<Token, object>();
  const seen = new Set<string>();
  const outages: { fromMs: number; toMs: number }[] = [];
  let boots = 0;
  const story: string[] = [];
  const tell = (...words: unknown[]) => story.push(`${clock.nowMs} ${JSON.stringify(words)}`);
  const someSettings = (odds: number) =>
    Object.fromEntries(
      Object.entries(SETTINGS).flatMap(([name, values]) => (chance(odds) ? [[name, pick(values)]] : [])),
    );
  const isRefused = (change: Promise<unknown>) =>
    change.then(
      () => false,
      (error) => error.problem?.code === "invalid_request" || Promise.reject(error),
    );

  async function create(name: string) {
    const settings = { timeoutSeconds: 20, ...someSettings(0.7) };
    if (settings.count > settings.expect?.length) delete settings.count;
    tell("create", name, settings);
    const { token } = await node().run(pick(["createHandle", "putHandle"]), {
      named: { project, name },
      settings,
    });
    models.set(name, new Model(settings, () => clock.nowMs, outages));
    claims.set(models.get(name).token(null), token);
  }

  async function signals() {
    const batch = [];
    do {
      const name = pick(NAMES);
      const { tokens, settings } = models.get(name);
      const token = pick(chance(0.9) ? tokens.filter(({ good }) => good) : tokens);
      let id = chance(token.boundId === null ? 0.85 : 0.2) ? pick(IDS) : null;
      if (settings.expect?.includes(id) && chance(0.3)) id = id.toUpperCase();
      const sent = {
        status: pick(STATUSES),
        id,
        data: pick([null, "1", '"x"']),
        reason: pick([null, "apt", "apt", "rebooting"]),
      };
      // A retry, in the same batch as the first try.
      for (let tries = chance(0.2) ? 2 : 1; tries > 0; tries--) batch.push({ name, token, sent });
    } while (chance(0.55));
    tell("signals", batch);
    const receipts = await node().run("ingestSignals", {
      arrivals: batch.map(({ token, sent: { status, id, data, reason } }) => ({
        handleId: claims.get(token).handleId,
        sender: claims.get(token),
        reading:
          status === "MALFORMED"
            ? { refusal: problem("invalid_json", "Not JSON."), id }
            : { signal: { status, id, fallbackIds: [], reason, dataJson: data, log: null, notes: [] } },
        ...origin,
      })),
    });
    batch.forEach(({ name, token, sent }, index) => {
      const { outcome, refusal, state, id } = receipts[index];
      const model = models.get(name);
      const expected = model.signal(token, sent, id);
      expect([index, outcome ?? refusal.code, state]).toEqual([index, expected, outcome && model.state]);
      seen.add(expected);
    });
    // A refusal's receipt has no state, though it can fail the handle.
    for (const { name } of batch.filter((_, index) => "refusal" in receipts[index])) await compare(name);
  }

  async function beats() {
    const batch = [];
    do {
      const name = pick(NAMES);
      const { tokens, settings } = models.get(name);
      const token = pick(chance(0.95) ? tokens.filter(({ good }) => good) : tokens);
      const id = chance(token.boundId === null ? 0.95 : 0.2)
        ? pick(chance(0.9) ? (settings.expect ?? IDS) : IDS)
        : null;
      // A machine keeps only its last few streams, so a late beat is from no further back than the last boot.
      if (chance(0.1)) boots++;
      const beat = {
        id,
        stream: `boot-${boots - pick([0, 0, 0, 1])}`,
        offset: pick([0, 1, 2, 3, 5, 8]),
        bytes: pick(["", "x", "yz", "123\n"]),
      };
      batch.push({ name, token, beat });
    } while (chance(0.6));
    tell("beats", batch);
    const arrivals = batch.map(({ token, beat }) => ({
      ...origin,
      handleId: claims.get(token).handleId,
      sender: claims.get(token),
      reading: { beat: { ...beat, cutBytes: 0, beginsInToken: false, keepsOutput: true } },
    }));
    const receipts = await node().run("ingestCalls", { arrivals, slowdown: 1, storesOutput: true });
    batch.forEach(({ name, token, beat }, index) => {
      const expected = models.get(name).beat(token, beat);
      expect([index, receipts[index].answer ?? receipts[index].refusal.code]).toEqual([index, expected]);
      seen.add(expected.every === 0 ? "told to stop" : "beat");
    });
  }

  /** The counts come from running totals and the list from the rows, so they check each other. */
  async function readMachines(name: string, isThorough: boolean) {
    const ref = { project, name };
    const listed = await node().query("listMachines", { ref, filter: { states: [], limit: 1000 } });
    for (const { state } of listed) seen.add(`machine ${state}`);
    const states = Object.fromEntries(listed.map(({ id, state }) => [id, state]));
    if (!isThorough) return states;
    // One of these brings the kept roster up to date, and the other has to read its own.
    const readFleet = async () => (await node().query("readFleet", { ref, logs: "none" })).glance;
    const [glance, other] = await Promise.all([readFleet(), readFleet()]);
    expect(other).toEqual(glance);
    for (const state of Object.keys(glance.machines)) {
      const ids = await node().query("searchMachineIds", { ref, filter: { states: [state] } });
      expect(ids.toSorted()).toEqual(
        Object.keys(states)
          .filter((id) => states[id] === state)
          .toSorted(),
      );
    }
    for (const [state, count] of Object.entries(glance.machines))
      expect([state, listed.filter((machine) => machine.state === state).length]).toEqual([state, count]);
    for (const [id, { text }] of models.get(name).machines)
      expect([id, (await node().query("readMachineLog", { ref, id, after: 0 })).log.text]).toEqual([id, text]);
    return states;
  }

  async function compare(name: string, isThorough = chance(0.15)) {
    const ref = { project, name };
    const waits = [{ isLast: true, data: "always" }];
    const { views } = await node().query("readWaits", { ref, waits, held: {}, roomBytes: Infinity });
    const [{ handle, reason, lists, data }] = views;
    const { state, generation, startedMs, settledMs } = handle;
    const { failures, late, rejections } = handle.tally;
    const received = countReceived(handle.tally);
    const { events } = await node().query("listEvents", { ref, range: WHOLE_TIMELINE });
    expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));
    const results = Object.entries(JSON.parse(Buffer.concat(data).toString()));
    const view = {
      ...{ state, generation, received, failures, late, rejections, missing: lists.missing, startedMs, settledMs },
      deadlineMs: state === "pending" ? handle.deadlineMs : undefined,
      progress: /^\d+ of \d+ received/.exec(reason)?.[state === "pending" || state === "timed_out" ? 0 : 1],
      data: Object.fromEntries(results.map(([id, value]) => [id, value === null ? null : JSON.stringify(value)])),
      settlements: events.flatMap(({ entry, generation }) =>
        entry.type === "settled" ? `${generation} ${entry.state}` : [],
      ),
      machines: await readMachines(name, isThorough),
    };
    expect({ name, ...view }).toEqual({ name, ...models.get(name).view() });
    seen.add(view.state);
    if (reason.includes("ended early")) seen.add("ended by lost_after");
  }

  const owner: Record<string, (key: { project: string; name: string }, model: Model) => Promise<unknown>> = {
    start: async (key, model) => model.start(await node().run("startHandle", { named: key })),
    cancel: async (key, model) => model.cancel(await node().run("cancelHandle", { named: key, reason: null })),
    async patch(key, model) {
      const changes = someSettings(0.25);
      tell(changes);
      expect(await isRefused(node().run("patchHandle", { named: key, changes }))).toBe(!model.update(changes));
    },
    async put(key, model) {
      const settings = someSettings(0.8);
      tell(settings);
      expect(await isRefused(node().run("putHandle", { named: key, settings }))).toBe(
        !model.update({ ...defaults, ...settings }),
      );
    },
    async forget(key, model) {
      const id = pick([...IDS, ...model.heard.keys()]);
      tell(id);
      await node().run("forgetId", { named: key, id, keepToken: false });
      model.forget(id);
    },
    async reset(key, model) {
      const options = { keepToken: chance(0.5), generation: pick([null, model.generation, model.generation - 1]) };
      tell(options);
      const { token } = await node().run("resetHandle", { named: key, ...options });
      if (options.generation !== model.generation - 1) model.reset(options.keepToken);
      claims.set(model.token(null), token);
    },
    async bind(key, model) {
      const id = pick(model.settings.expect ?? IDS);
      tell(id);
      const { token } = await node().run("bindToken", { named: key, id });
      if (model.token(id) === undefined)
        claims.set(model.tokens[model.tokens.push({ boundId: id, good: true }) - 1], token);
      expect(token).toEqual(claims.get(model.token(id)));
    },
    async replace(key) {
      await compare(key.name);
      expect(await node().run("deleteHandle", { named: key })).toBe(true);
      await create(key.name);
    },
  };

  async function act() {
    const [name, action] = [pick(NAMES), pick([...Object.keys(owner), "start", "patch", "patch", "forget"])];
    const model = models.get(name);
    const { state, generation } = model;
    tell(action, name);
    await owner[action]({ project, name }, model);
    if (state !== "pending" && model.state === "pending" && model.generation === generation)
      seen.add(`reopened by ${action}`);
  }

  /** Often to a deadline or a loss itself, or to the millisecond before. Nothing tells the engine that time has passed. */
  function passTime() {
    const model = models.get(pick(NAMES));
    const dueMs = chance(0.5)
      ? model.state === "pending"
        ? model.deadlineMs
        : null
      : Math.min(...model.lossesMs().values());
    const toDue = dueMs !== null && dueMs - clock.nowMs < 100_000 && chance(0.5);
    clock.nowMs = toDue ? dueMs - pick([0, 1]) : clock.nowMs + pick([1, 500, 3000]);
    for (const model of models.values()) model.judge();
  }

  async function goDown() {
    const outage = { fromMs: clock.nowMs, toMs: (clock.nowMs += pick([700, 10_000, 70_000])) };
    tell("outage", outage);
    const stored = { ...outage, id: `${project} ${outages.push(outage)}`, cause: "storage" };
    await node().run("saveUptime", { run: { id: "run", startedMs: 0 }, outages: [stored] });
    for (const model of models.values()) model.judge();
  }

  async function list() {
    tell("list");
    const listed = await node().query("listHandles", {
      project,
      states: ["pending"],
      labels: [],
      sort: "newest",
      limit: 9,
    });
    const pending = NAMES.filter((name) => models.get(name).state === "pending");
    expect(listed.map(({ handle }) => handle.name).sort()).toEqual(pending.sort());
  }

  const sweep = async () => node().run("advanceHandles", { ids: (await node().query("findOverdue")).ids, wait: false });
  const look = () => compare(pick(NAMES));
  try {
    for (const name of NAMES) await create(name);
    for (let step = 0; step < steps; step++)
      await pick([
        signals,
        signals,
        signals,
        beats,
        beats,
        act,
        act,
        act,
        passTime,
        passTime,
        look,
        look,
        pick([sweep, list, goDown]),
      ])();
    for (const name of NAMES) await compare(name, true);
  } catch (error) {
    const again = `SIMULATION_FIRST_SEED=${seed} SIMULATION_SEEDS=1`;
    throw new Error(`${error.message}\n\nTo run it again: ${again}. Its last steps:\n${story.slice(-25).join("\n")}`, {
      cause: error,
    });
  }
  return seen;
}
