// Machines that are replaced with the userdata that they had, by an engine that names them afterwards.
import { ask, seriesOf } from "../support/api.js";
import { eventually } from "../support/processes.js";
import { seeded } from "../support/random.js";
import { useServer } from "../support/server.js";

const server = useServer();
const path = ({ name }, below = "") => `/v1/handles/${name}${below}`;
const bind = (handle, id: string, revision = "1") => server.ok("PUT", path(handle, `/machines/${id}`), { revision });
const wait = (handle) => server.ok("POST", path(handle, "/wait"), { start: true, data: true });
const tick = () => server.clock.advance(0.005);

async function name(handle, given, more = {}) {
  tick();
  const body = { [Array.isArray(given) ? "group" : "machines"]: given, ...more };
  const answer = await server.ok("PUT", path(handle, "/instances"), body);
  tick();
  return answer;
}
const plan = (handle, given, id?: string, applied?: string[]) =>
  name(handle, given, { planned: true, plan: id, applied });

/** Without a sender, it is a plain curl. */
async function send({ endpoint, token }, sender: string, body: object = {}) {
  tick();
  const init = {
    method: "POST",
    headers: { "x-auth-token": token },
    body: JSON.stringify({ status: "SUCCESS", ...body }),
  };
  return (await ask(`${endpoint}?first_stream=${sender}`, init)).body;
}

/** A handle whose machines a and b have succeeded. */
async function deployed(sender = "old", settings = {}) {
  const handle = await server.create({ expect: ["a", "b"], start: "manual", ...settings });
  const [a, b] = [await bind(handle, "a"), await bind(handle, "b")];
  await send(a, sender, { data: "old A" });
  await send(b, sender, { data: "B" });
  expect(await name(handle, { a: "a1", b: "b1" })).toMatchObject({ replaced: [], changed: true });
  expect((await wait(handle)).verdict).toBe("succeeded");
  return { handle, a, b };
}

describe.each([
  ["wrapped userdata", "old", "new"],
  ["plain signals", "", ""],
])("a machine with %s", (_, old, next) => {
  it.each([true, false])("must signal anew once replaced, planned: %s", async (isPlanned) => {
    const { handle, a } = await deployed(old);
    if (isPlanned) expect(await plan(handle, { a: null, b: "b1" })).toMatchObject({ state: "succeeded", received: 2 });
    expect(await name(handle, { a: "a2", b: "b1" })).toMatchObject({ replaced: ["a"], missing: ["a"] });
    expect(await wait(handle)).toMatchObject({
      verdict: "pending",
      reason: expect.stringContaining("missing a; what a had reported before being replaced no longer counts"),
    });
    await send(a, next, { data: "new A" });
    expect(await name(handle, { a: "a2", b: "b1" })).toMatchObject({ replaced: [], changed: false });
    expect(await wait(handle)).toMatchObject({ verdict: "succeeded", data: { a: "new A", b: "B" } });
  });

  it.each([true, false])("may report before it is named, and inherits nothing, planned: %s", async (isPlanned) => {
    const { handle, a } = await deployed(old);
    if (isPlanned) await plan(handle, { a: null, b: "b1" });
    await send(a, next);
    await name(handle, { a: "a2", b: "b1" });
    expect(await wait(handle)).toMatchObject({ verdict: "succeeded", data: { a: null, b: "B" }, handle: { late: 0 } });
  });

  it("succeeds in the place of one that failed", async () => {
    const { handle, a } = await deployed(old);
    await send(a, old, { status: "FAILURE" });
    await plan(handle, { a: null, b: "b1" });
    await send(a, next, { data: "new A" });
    await name(handle, { a: "a2", b: "b1" });
    expect(await wait(handle)).toMatchObject({ verdict: "succeeded", data: { a: "new A" } });
  });

  it("fails by its own failure, whatever it says afterwards", async () => {
    const { handle, a } = await deployed(old);
    await plan(handle, { a: null, b: "b1" });
    await send(a, next, { status: "FAILURE", reason: "no disk" });
    await send(a, next);
    await name(handle, { a: "a2", b: "b1" });
    expect(await wait(handle)).toMatchObject({
      verdict: "failed",
      reason: expect.stringContaining("a failed: no disk"),
    });
  });

  it("does not pass for its successor when the apply that made it never named it", async () => {
    const handle = await server.create({ start: "manual" });
    await send(await bind(handle, "a"), old);
    await plan(handle, { a: null });
    // The apply that replaces it stops early too, so the next plan knows the new name.
    await plan(handle, { a: "a2" });
    expect(await name(handle, { a: "a2" })).toMatchObject({ replaced: ["a"], received: 0 });
  });

  it("keeps its success when a plan is given up, or its name turns out the same", async () => {
    const { handle } = await deployed(old);
    await plan(handle, null);
    expect(await name(handle, { a: "a1", b: "b1" })).toMatchObject({ state: "succeeded", replaced: [] });
  });
});

describe("a plan that is never applied", () => {
  it.each(["SUCCESS", "FAILURE"])("leaves a %s of a machine that had not been named", async (status) => {
    const handle = await server.create({ start: "manual" });
    await send(await bind(handle, "a"), "old", { status });
    await plan(handle, { a: null }, "dropped");
    await plan(handle, { a: "a1" }, "next");
    expect(await name(handle, { a: "a1" })).toMatchObject({ replaced: [] });
    expect((await wait(handle)).verdict).toBe(status === "SUCCESS" ? "succeeded" : "failed");
  });

  it("is told from one whose apply stopped early", async () => {
    const handle = await server.create({ start: "manual" });
    await send(await bind(handle, "a"), "old");
    await plan(handle, { a: null }, "stopped");
    await plan(handle, { a: "a2" }, "next", ["stopped"]);
    expect(await name(handle, { a: "a2" })).toMatchObject({ replaced: ["a"], received: 0 });
  });

  it("does not undo a saved plan, before its apply or during it", async () => {
    const { handle, a } = await deployed();
    await plan(handle, { a: null, b: "b1" }, "saved");
    await plan(handle, { a: "a1", b: "b1" }, "before");
    await server.beat(a, "stream=new");
    expect((await server.beat(a, "stream=new")).body.every).toBeGreaterThan(0);
    await send(a, "new", { data: "new A" });
    await plan(handle, { a: null, b: null }, "during");
    await name(handle, { a: "a2", b: "b1" }, { applied: ["saved"] });
    expect(await wait(handle)).toMatchObject({ verdict: "succeeded", data: { a: "new A", b: "B" } });
  });
});

it.each([true, false])("drops a result if another machine began to beat after it, planned: %s", async (isPlanned) => {
  const { handle, a } = await deployed();
  if (isPlanned) await plan(handle, { a: null, b: "b1" });
  await send(a, "middle");
  tick();
  await server.beat(a, "stream=last");
  expect(await name(handle, { a: "a3", b: "b1" })).toMatchObject({ missing: ["a"] });
});

it("gives new machines a fresh clock, though an interrupted wait has left one running", async () => {
  const handle = await server.create({ start: "manual", timeout: 60 });
  await bind(handle, "a");
  await name(handle, { a: "a1" });
  await wait(handle);
  expect((await name(handle, { a: "a1" })).started_at).not.toBeNull();
  await bind(handle, "a", "2");
  const { next } = await server.read(handle, "/feed?include=handle&timeout=0");
  expect((await name(handle, { a: "a2" })).started_at).toBeNull();
  expect((await server.read(handle, "/events")).items.at(-1)).toMatchObject({ reopened: true, deadline: null });
  expect((await server.read(handle, "/feed?include=handle&timeout=0")).next).not.toBe(next);
});

it("refuses to leave out a machine that is still expected, and forgets nothing", async () => {
  const { handle } = await deployed();
  const { body } = await server.api("PUT", path(handle, "/instances"), { machines: { a: "a1" } });
  expect(body.detail).toContain('leaves out "b"');
  expect((await server.read(handle)).received).toBe(2);
});

describe("an old machine that is still running", () => {
  it("counts neither before nor after its successor is named, and its beats are stopped", async () => {
    const handle = await server.create({ start: "manual", fail_on_malformed: true });
    const a = await bind(handle, "a");
    await server.beat(a, "stream=old", "old output");
    await name(handle, { a: "a1" });
    await plan(handle, { a: null });
    await send(a, "old");
    expect((await server.beat(a, "stream=new")).body.every).toBeGreaterThan(0);
    await name(handle, { a: "a2" });
    expect((await wait(handle)).verdict).toBe("pending");

    for (const status of ["SUCCESS", "FAILURE"])
      expect(await send(a, "old", { status })).toMatchObject({ code: "machine_replaced" });
    expect((await server.beat(a, "stream=old")).body.every).toBe(0);
    expect((await server.beat(a, "stream=new")).body.every).toBeGreaterThan(0);
    expect((await server.read(handle)).reason).toContain("machine_replaced");
    expect((await server.read(handle, "/fleet/machines")).items).toMatchObject([{ id: "a", refusal: null }]);
    const { items } = await server.ok("GET", `/v1/rejections?handle=${handle.name}`);
    expect(items).toMatchObject([0, 1].map(() => ({ id: "a", code: "machine_replaced" })));
    expect(await send(a, "new")).toMatchObject({ state: "succeeded" });
  });

  it("cannot fail its successor", async () => {
    const { handle, a } = await deployed();
    await plan(handle, { a: null, b: "b1" });
    await send(a, "new", { data: "new A" });
    await send(a, "old", { status: "FAILURE", reason: "shutting down" });
    await name(handle, { a: "a2", b: "b1" });
    expect(await wait(handle)).toMatchObject({ verdict: "succeeded", data: { a: "new A" }, handle: { failures: 0 } });
  });
});

it("keeps a successor's early result under the id as expect spells it by then", async () => {
  const { handle, a } = await deployed();
  await plan(handle, { a: null, b: "b1" });
  await send(a, "new", { data: "new A" });
  await server.ok("PATCH", path(handle), { expect: ["A", "b"] });
  await name(handle, { A: "a2", b: "b1" });
  expect(await server.read(handle, "/data")).toEqual({ A: "new A", b: "B" });
});

it("speaks of a replaced machine's result only until its successor has one", async () => {
  const { handle, a } = await deployed();
  await name(handle, { a: "a2", b: "b2" });
  await send(a, "new");
  expect((await wait(handle)).reason).toContain("what b had reported");
});

it("takes a malformed first_stream for a mistake, which hides no failure", async () => {
  const handle = await server.create();
  expect(await send(handle, "a%20b")).toMatchObject({ code: "unknown_field" });
  await send(handle, "a?status=FAILURE");
  expect((await server.read(handle)).state).toBe("failed");
});

it("forgets the result of an id that is no longer listed", async () => {
  const { handle } = await deployed("old", { expect: null, count: 2 });
  expect(await name(handle, { a: "a1" })).toMatchObject({ replaced: ["b"], state: "pending", received: 1 });
});

it("replaces more machines than one transaction takes, with large data too", async () => {
  const ids = ["__proto__", ...Array.from({ length: 130 }, (_, index) => `m${index}`)];
  const namesOf = (value) => Object.fromEntries(ids.map((id) => [id, value]));
  const handle = await server.create({ expect: ids, start: "manual" });
  const tokens = await Promise.all(ids.map((id) => bind(handle, id)));
  await Promise.all(tokens.map((each, index) => send(each, "old", { data: "x".repeat(index < 3 ? 600_000 : 1) })));
  await name(handle, namesOf(1));
  await plan(handle, namesOf(null));
  await Promise.all(tokens.slice(1).map((each) => send(each, "new", { data: "new" })));
  expect(await name(handle, namesOf(2))).toMatchObject({ replaced: ids, missing: ["__proto__"], received: 130 });
  expect(new Set(Object.values(await server.read(handle, "/data")))).toEqual(new Set(["new"]));
});

describe("a group", () => {
  async function group(size = 3) {
    const handle = await server.create({ count: size, start: "manual" });
    const names = Array.from({ length: size }, (_, index) => `i${index}`);
    await Promise.all(names.map((each) => send(handle, each, { id: `host-${each}`, data: "old" })));
    await name(handle, names);
    expect((await wait(handle)).verdict).toBe("succeeded");
    return handle;
  }

  it.each([true, false])("begins anew when all of it is replaced, planned: %s", async (isPlanned) => {
    const handle = await group(120);
    if (isPlanned) await plan(handle, [null]);
    await send(handle, "j0", { id: "host-i0", data: "same name" });
    await send(handle, "j1", { id: "other", data: "other name" });
    expect(await name(handle, ["j"])).toMatchObject({ state: "pending", received: 2, stale: 0 });
    expect(await server.read(handle, "/data")).toEqual({ "host-i0": "same name", other: "other name" });
    expect((await send(handle, "i99", { id: "host-i99" })).code).toBe("machine_replaced");
  });

  it.each([
    ["another id", "other", false],
    ["another id", "other", true],
    ["the old id", "host-i2", false],
    ["the old id", "host-i2", true],
  ])("waits for one member that is replaced, under %s", async (_, id, isEarly) => {
    const handle = await group();
    await plan(handle, ["i0", "i1", null]);
    if (isEarly) await send(handle, "j", { id });
    await name(handle, ["i0", "i1", "j"]);
    await send(handle, "i0", { id: "host-i0" });
    expect((await wait(handle)).verdict).toBe(isEarly ? "succeeded" : "pending");
    await send(handle, "j", { id });
    expect(await wait(handle)).toMatchObject({ verdict: "succeeded", handle: { received: 3 } });
  });

  it("waits after going from 3 to 1 to 3, though its count never changed", async () => {
    const handle = await group();
    await name(handle, ["i0"]);
    await plan(handle, ["i0", null, null]);
    expect(await name(handle, ["i0", "j", "k"])).toMatchObject({ state: "pending", received: 1, stale: 2 });
  });

  it("loses nothing when it only grows", async () => {
    const handle = await group();
    await plan(handle, ["i0", "i1", "i2", null]);
    await name(handle, ["i0", "i1", "i2", "j"]);
    expect(await wait(handle)).toMatchObject({ verdict: "succeeded", handle: { received: 3, stale: 0 } });
  });

  it("counts none of its old members when an apply that replaced all of them stopped halfway", async () => {
    const handle = await group(2);
    await plan(handle, [null, null], "stopped");
    for (let round = 0; round < 12; round++)
      await plan(handle, ["j0", null], `try${round}`, ["stopped", `try${round - 1}`]);
    await plan(handle, ["j0", null], "next", ["try11"]);
    await send(handle, "j1", { id: "new", data: "new" });
    expect(await name(handle, ["j0", "j1"], { applied: ["stopped", "next"] })).toMatchObject({ received: 1, stale: 0 });
    expect(await server.read(handle, "/data")).toEqual({ new: "new" });
  });

  it("keeps the successes behind one name when another joins", async () => {
    const handle = await server.create({ count: 2, start: "manual" });
    await name(handle, ["asg1"]);
    for (const id of ["a", "b"]) await send(handle, id, { id });
    await plan(handle, ["asg1", null]);
    expect((await name(handle, ["asg1", "asg2"])).received).toBe(2);
  });

  it("gives up a member's failure only to another machine under its id", async () => {
    const handle = await server.create({ count: 2, start: "manual" });
    await send(handle, "i0", { id: "a" });
    await send(handle, "i1", { id: "b", status: "FAILURE" });
    await name(handle, ["i0", "i1"]);
    await plan(handle, ["i0", null]);
    await name(handle, ["i0", "j"]);
    for (const sender of ["i1", ""]) await send(handle, sender, { id: "b" });
    expect((await wait(handle)).verdict).toBe("failed");
    await send(handle, "j", { id: "b" });
    expect((await wait(handle)).verdict).toBe("succeeded");
  });
});

describe("the data of a handle whose machines are being replaced", () => {
  async function cluster() {
    const { handle: leader, a } = await deployed();
    const workers = await server.create({ reads: [leader.name], start: "manual" });
    const worker = await bind(workers, "w");
    await name(workers, { w: "w1" });
    await plan(leader, { a: null, b: "b1" });
    const read = (timeout = 0, by = worker) => server.readData(by, `${leader.name}?id=a&timeout=${timeout}`);
    return { leader, a, workers, read };
  }

  it("is held back from machines that are made meanwhile, until the new data is there", async () => {
    const { leader, a, workers, read } = await cluster();
    expect((await read()).text).toBe("old A");
    await plan(workers, { w: null });
    expect((await read()).body).toMatchObject({ code: "pending", detail: expect.stringContaining("A plan replaces") });
    await plan(workers, { w: "w2" });
    await name(workers, { w: "w2" });
    expect((await read()).status).toBe(503);
    expect((await read(0, await bind(await server.create({ reads: [leader.name] }), "w"))).status).toBe(503);

    const reading = read(20);
    await eventually(async () => seriesOf((await server.api("GET", "/metrics")).text).waitcond_data_waiters === 1);
    await name(leader, { a: "a2", b: "b1" });
    await send(a, "new", { data: "new A" });
    expect((await reading).text).toBe("new A");
  });

  it("goes by the plan that is applied, whichever was made last", async () => {
    const { leader, workers, read } = await cluster();
    await plan(leader, { a: null, b: "b1" }, "both");
    await plan(workers, { w: null }, "both");
    await plan(leader, { a: "a1", b: "b1" }, "workers");
    await plan(workers, { w: null }, "workers");
    expect((await read()).status).toBe(503);
    await name(workers, { w: "w2" }, { applied: ["workers"] });
    expect((await read()).text).toBe("old A");

    await plan(leader, { a: null, b: "b1" }, "saved");
    await plan(workers, { w: null }, "saved");
    for (let round = 0; round < 30; round++) await plan(leader, { a: null, b: "b1" }, `dropped${round}`);
    await plan(leader, { a: "a1", b: "b1" }, "idle");
    await plan(workers, { w: "w2" }, "idle");
    await name(workers, { w: "w3" }, { applied: ["workers", "saved"] });
    expect((await read()).status).toBe(503);
    // That apply never came to replace the leader.
    await plan(leader, { a: "a1", b: "b1" }, "later", ["saved"]);
    expect((await read()).text).toBe("old A");
  });

  it("is given to the machines of a saved plan, though a later one would replace it", async () => {
    const { leader, workers, read } = await cluster();
    await plan(workers, { w: null }, "saved");
    await plan(leader, { a: null, b: "b1" }, "dropped");
    await name(workers, { w: "w2" }, { applied: ["saved"] });
    expect((await read()).text).toBe("old A");
  });

  it("is given again after a plan that replaces nothing", async () => {
    const { leader, workers, read } = await cluster();
    await plan(workers, { w: null });
    await plan(leader, { a: "a1", b: "b1" });
    expect((await read()).text).toBe("old A");
  });

  it("does not tell of the failure of the machine that is replaced", async () => {
    const leader = await server.create({ start: "manual" });
    await send(await bind(leader, "a"), "old", { status: "FAILURE" });
    await name(leader, { a: "a1" });
    await wait(leader);
    await plan(leader, { a: null });
    const worker = await bind(await server.create({ reads: [leader.name] }), "w");
    await bind(leader, "a", "2");
    await plan(leader, { a: "a2" });
    expect((await server.readData(worker, `${leader.name}?timeout=0`)).status).toBe(503);
    await name(leader, { a: "a2" });
    expect((await server.readData(worker, `${leader.name}?timeout=0`)).status).toBe(503);
  });
});

it.each([
  [{}, "either machines or group"],
  [{ machines: {}, group: [] }, "either machines or group"],
  [{ machines: null }, "has no name"],
  [{ group: [], plan: "p" }, "plan needs planned"],
  [{ group: [null] }, "has no name"],
  [{ machines: { a: "" } }, "whose name must be"],
  [{ machines: { "": "x" } }, "which must be"],
  [{ machines: ["a"] }, "must be an object"],
  [{ machines: { a: "x", " a": "y" } }, "twice"],
  [{ machines: { typo: "x" } }, "no bound token"],
  [{ machines: { a: "x", b: "y" } }, "neither count nor expect"],
  [{ group: ["x", "y"] }, "neither count nor expect"],
  [{ group: Array(10_001).fill("x") }, "up to 10,000"],
])("refuses %#", async (body, words) => {
  const handle = await server.create();
  for (const id of ["a", "b"]) await bind(handle, id);
  const answer = await server.api("PUT", path(handle, "/instances"), body);
  expect(answer).toMatchObject({ status: 400, body: { detail: expect.stringContaining(words) } });
});

describe("an id's token", () => {
  it("is read without being made", async () => {
    const handle = await server.create({ expect: ["Web"] });
    const none = { handle_id: handle.id, id: "Web", revision: null, token: null };
    for (let round = 0; round < 2; round++) expect(await server.read(handle, "/token?id=web")).toMatchObject(none);
    const { token } = await bind(handle, "web", "7");
    expect(await server.read(handle, "/token?id=web")).toMatchObject({ revision: "7", token });
    expect(await server.read(handle, "/token")).toMatchObject({ id: null, token: handle.token });
  });

  it("is forgotten by revision only while it is at that", async () => {
    const { handle } = await deployed();
    const forget = (revision) => server.ok("DELETE", path(handle, `/signals/a?revision=${revision}`));
    expect(await forget("0")).toMatchObject({ forgotten: false, received: 2 });
    expect(await forget("1")).toMatchObject({ forgotten: true, received: 1 });
  });
});

it("never passes on a replaced machine's success, nor loses that of a present one, in random runs", async () => {
  async function play(seed: number) {
    const draws = seeded(seed);
    const random = (below: number) => Math.floor(draws.random() * below);
    const handle = await server.create({ expect: ["a", "b"], start: "manual" });
    const tokens = { a: await bind(handle, "a"), b: await bind(handle, "b") };
    const made = [];
    const applied = [];
    let hasState = false;
    const present = {};
    async function make(id) {
      made.push((present[id] = { id, name: `${id}${made.length}` }));
      await server.beat(tokens[id], `stream=${present[id].name}`);
    }
    async function chatter() {
      for (let left = random(4); left > 0; left--) {
        const machine = made.at(-1 - random(Math.min(made.length, 4)));
        const status = (machine.status ??= random(5) === 0 ? "FAILURE" : "SUCCESS");
        const { code } = await send(tokens[machine.id], machine.name, { status, data: machine.name });
        if (machine === present[machine.id]) expect({ seed, code }).toEqual({ seed });
      }
    }
    const names = (unknown = []) =>
      Object.fromEntries(["a", "b"].map((id) => [id, unknown.includes(id) ? null : present[id].name]));
    for (const id of ["a", "b"]) await make(id);
    for (let round = 0; round < 8; round++) {
      const replaced = ["a", "b"].filter(() => random(3) === 0);
      const planOthers = (id: string) =>
        random(2) === 0 && plan(handle, names(["a", "b"].filter(() => random(2) === 0)), id, applied);
      await planOthers(`before${round}`);
      await plan(handle, names(replaced), `applied${round}`, applied);
      await planOthers(`after${round}`);
      applied.push(`applied${round}`);
      await chatter();
      for (const id of replaced) await make(id);
      await chatter();
      if (random(4) === 0) continue;
      await name(handle, names(), hasState ? { applied } : {});
      hasState = true;
      await chatter();
      const statuses = Object.values(present).map(({ status }) => status);
      const { verdict, data } = await wait(handle);
      const due = statuses.includes("FAILURE") ? "failed" : statuses.includes(undefined) ? "pending" : "succeeded";
      expect({ seed, verdict, data }).toEqual({ seed, verdict: due, data: due === "succeeded" ? names() : undefined });
    }
  }
  for (let seed = 1; seed <= Number(process.env.SIMULATION_SEEDS ?? 6); seed++) await play(seed);
});
