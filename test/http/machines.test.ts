// The table of machines, their loss, and what a timeout says of them.
import { seriesOf } from "../support/api.js";
import { testClock } from "../support/clock.js";
import { eventually } from "../support/processes.js";
import { startServer, type Server } from "../support/server.js";

const clock = testClock();
let server: Server;
beforeAll(async () => {
  clock.freeze(Math.ceil(Date.now() / 1000) * 1000);
  server = await startServer({}, clock);
});
afterAll(() => expect(server.logged("fault")).toEqual([]));

const stage = (handle, id: string, reason: string) => server.signal(handle, { id, status: "PROGRESS", reason });
const statesOf = async (handle, query = "") =>
  Object.fromEntries((await server.read(handle, `/machines${query}`)).items.map(({ id, state }) => [id, state]));
const iso = (ms = clock.now()) => new Date(ms).toISOString();

/** Moves the clock on in beats of these machines. */
async function beatFor(handle, seconds: number, ...ids: string[]) {
  for (let passed = 0; passed < seconds; passed += 10) {
    clock.advance(10);
    for (const id of ids) await server.beat(handle, `id=${id}&stream=s`);
  }
}

describe("the list", () => {
  it("has machines in every state, those that only signal too", async () => {
    const handle = await server.create({ expect: ["a", "b", "c", "d", "e", "f"], count: 4, max_failures: 2 });
    await server.beat(handle, "id=c");
    clock.advance(60);
    await server.beat(handle, "id=b");
    await server.signal(handle, { id: "d", status: "SUCCESS" });
    await server.signal(handle, { id: "e", status: "FAILURE" });
    await stage(handle, "f", "packages");
    const all = { a: "missing", b: "booting", c: "lost", d: "succeeded", e: "failed", f: "booting" };
    expect(await statesOf(handle)).toEqual(all);
    expect(await statesOf(handle, "?state=missing,lost,failed")).toEqual({ a: "missing", c: "lost", e: "failed" });
    expect(await statesOf(handle, "?id=D")).toEqual({ d: "succeeded" });
    expect(await statesOf(handle, "?id=other")).toEqual({});
    const { next } = await server.read(handle, "/machines?limit=4");
    expect(await statesOf(handle, `?cursor=${next}`)).toEqual({ e: "failed", f: "booting" });

    const series = seriesOf((await server.api("GET", "/metrics")).text);
    const gauge = (state) => series[`waitcond_machines{project="default",state="${state}"}`];
    expect(["missing", "booting", "lost", "succeeded", "failed"].map(gauge)).toEqual([1, 2, 1, 1, 1]);
    expect(series['waitcond_machines_lost_total{project="default"}']).toBe(1);
    expect(series['waitcond_beats_total{project="default"}']).toBe(2);
  });

  it("gives each stage with how long it took", async () => {
    const handle = await server.create();
    const beganMs = clock.now();
    for (const [reason, seconds] of [
      ["packages", 20],
      ["packages", 5],
      ["", 5],
      ["database", 7],
    ] as const) {
      await stage(handle, "a", reason);
      clock.advance(seconds);
    }
    await server.signal(handle, { id: "a", status: "SUCCESS", reason: "done" });
    clock.advance(100);
    expect((await server.read(handle, "/machines")).items).toEqual([
      {
        id: "a",
        state: "succeeded",
        stage: "database",
        stages: [
          { name: "packages", at: iso(beganMs), seconds: 30 },
          { name: "database", at: iso(beganMs + 30_000), seconds: 7 },
        ],
        reason: "done",
        stale: false,
        beats: false,
        first_seen_at: iso(beganMs),
        last_seen_at: iso(beganMs + 37_000),
        lost_at: null,
        seconds: 37,
      },
    ]);
  });
});

describe("a silent machine", () => {
  it("is lost after a minute until it is heard again, and the wait goes on", async () => {
    const handle = await server.create({ count: 2 });
    await server.beat(handle, "id=a");
    await stage(handle, "plain", "never beats");
    clock.advance(59.999);
    expect(await statesOf(handle)).toEqual({ a: "booting", plain: "booting" });
    clock.advance(0.001);
    expect(await statesOf(handle)).toEqual({ a: "lost", plain: "booting" });
    expect((await server.read(handle)).state).toBe("pending");
    await stage(handle, "a", "back");
    expect(await statesOf(handle)).toEqual({ a: "booting", plain: "booting" });
  });

  it("ends the wait with lost_after, is named, and can be rescued", async () => {
    const handle = await server.create({ count: 2, lost_after: "40s" });
    for (const id of ["dead", "hung"]) {
      await server.beat(handle, `id=${id}&stream=s`, `secret of ${id}\n`);
      await stage(handle, id, "packages");
    }
    const waiting = server.read(handle, "/wait?timeout=30");
    await server.untilParked(1);
    await beatFor(handle, 30, "hung");
    clock.advance(10);
    const lostAt = iso();
    clock.advance(500);
    expect(await waiting).toMatchObject({
      state: "timed_out",
      settled_at: lostAt,
      deadline: handle.deadline,
      reason:
        `0 of 2 received; ended early by lost_after of 40s; dead was lost at ${lostAt.replace(".000", "")}, ` +
        'last heard 40s earlier in "packages"; hung was alive, in "packages" for 40s',
    });
    expect(await statesOf(handle)).toEqual({ dead: "lost", hung: "lost" });

    const { state, reason } = await server.ok("POST", `/v1/handles/${handle.name}/start`);
    expect([state, reason]).toEqual(["pending", (await server.read(handle)).reason]);
    clock.advance(39);
    expect(await statesOf(handle)).toEqual({ dead: "booting", hung: "booting" });
    for (const id of ["dead", "hung"]) await server.signal(handle, { id, status: "SUCCESS" });
    expect((await server.read(handle)).state).toBe("succeeded");
  });

  it("ends it together with failures that pass max_failures", async () => {
    const handle = await server.create({ count: 2, max_failures: 1, lost_after: 30 });
    await server.beat(handle, "id=a");
    clock.advance(100);
    expect((await server.read(handle)).state).toBe("pending");
    expect((await server.signal(handle, { id: "b", status: "FAILURE" })).body.state).toBe("timed_out");
    expect((await server.read(handle)).reason).toMatch(/b failed.*a was lost/);
  });

  it("gets five more minutes for a reboot that it has announced, until it is back", async () => {
    const handle = await server.create({ lost_after: 30 });
    await server.beat(handle, "id=a&stream=first");
    await stage(handle, "a", "rebooting, after exit code 0");
    await server.beat(handle, "id=a&stream=first");
    clock.advance(329);
    expect((await server.beat(handle, "id=a&stream=second")).status).toBe(200);
    expect((await server.read(handle)).state).toBe("pending");
    clock.advance(30);
    expect((await server.read(handle)).state).toBe("timed_out");
  });

  it("is judged anew when lost_after changes, but by the pace that it was given", async () => {
    const handle = await server.create();
    const patch = (lost_after) => server.ok("PATCH", `/v1/handles/${handle.name}`, { lost_after });
    await server.beat(handle, "id=a");
    clock.advance(100);
    expect((await patch("10m")).state).toBe("pending");
    expect(await statesOf(handle)).toEqual({ a: "booting" });
    await server.beat(handle, "id=a");
    await patch(3);
    clock.advance(29);
    expect((await server.read(handle)).state).toBe("pending");
    clock.advance(1);
    expect((await server.read(handle)).state).toBe("timed_out");
  });

  it("is told to a webhook, the timeline and the log, with nobody asking", async () => {
    await server.ok("PUT", "/v1/webhooks/losses", { url: `${server.url}/healthz`, events: ["machine.lost"] });
    const handle = await server.create();
    await server.beat(handle, "id=a");
    await stage(handle, "a", "packages");
    const last_seen_at = iso();
    clock.advance(60);
    await eventually(() => server.logged("machine_lost").some((line) => line.handle === handle.name));
    const { items } = await server.ok("GET", "/v1/webhooks/losses/deliveries");
    expect(items.filter((item) => item.handle === handle.name)).toMatchObject([{ event: "machine.lost" }]);
    const event = { type: "lost", id: "a", stage: "packages", last_seen_at };
    expect((await server.read(handle, "/events")).items.at(-1)).toMatchObject(event);
    await server.ok("DELETE", "/v1/webhooks/losses");
  });

  it("is not lost for the time in which the server was down, but is for its silence afterwards", async () => {
    const handle = await server.create({ count: 2, max_failures: 1, lost_after: 30, timeout: "1h" });
    for (const id of ["back", "gone"]) await server.beat(handle, `id=${id}`);
    clock.advance(9);
    await server.stop();
    clock.advance(600);
    await server.launch();
    await beatFor(handle, 20, "back");
    expect(await statesOf(handle)).toEqual({ back: "booting", gone: "booting" });
    clock.advance(1);
    expect(await statesOf(handle)).toEqual({ back: "booting", gone: "lost" });
  });
});

it("a timeout tells the hung from the dead with no lost_after, and holds no log text", async () => {
  const handle = await server.create({ count: 3, timeout: 100 });
  for (const id of ["dead", "hung", "quiet"])
    await server.beat(handle, `id=${id}&stream=s`, "Waiting for cache lock\n");
  await stage(handle, "hung", "packages");
  await beatFor(handle, 60, "hung", "quiet");
  await beatFor(handle, 30, "hung");
  clock.advance(1000);
  expect((await server.read(handle)).reason).toMatch(
    /^0 of 3 received; dead was lost at \S+Z, last heard 1m earlier with no stage; hung was alive, in "packages" for 1m40s; quiet had been silent for 40s, with no stage$/,
  );
});

describe("the fleet at a glance", () => {
  it("has the stages' times, the stragglers, and failures by cause", async () => {
    const handle = await server.create({ count: 7, max_failures: 9, timeout: 400 });
    for (const id of ["m1", "m2", "m3", "slow", "web-1", "web-2"]) await stage(handle, id, "packages");
    await server.beat(handle, "id=slow&stream=s", "line\n".repeat(30) + "Waiting for cache lock");
    for (const [id, seconds] of [
      ["m1", 10],
      ["m2", 10],
      ["m3", 20],
    ] as const) {
      clock.advance(seconds);
      await stage(handle, id, "app");
    }
    for (const [index, id] of ["web-1", "web-2"].entries())
      await server.signal(handle, {
        id,
        status: "FAILURE",
        reason: `${id} cannot reach 10.0.0.${index}`,
        log: "no route",
      });
    await server.signal(handle, { id: "plain", status: "FAILURE" });
    await server.signal(handle, { id: "m1", status: "SUCCESS" });
    await beatFor(handle, 20, "slow");

    expect(await server.read(handle, "/fleet")).toMatchObject({
      machines: { missing: 0, booting: 3, lost: 0, succeeded: 1, failed: 3 },
      stages: [
        {
          name: "packages",
          finished: 3,
          current: 1,
          failed: 2,
          usual_seconds: 20,
          slowest_seconds: 60,
          slowest_id: "slow",
        },
        { name: "app", finished: 1, current: 2, failed: 0, usual_seconds: 30, slowest_seconds: 40, slowest_id: "m2" },
      ],
      stragglers: [{ id: "slow", stage: "packages", usual_seconds: 20 }],
      straggler_count: 1,
      failures: [
        { cause: "{id} cannot reach {address}", count: 2, ids: ["web-1", "web-2"] },
        { cause: "No reason was given", count: 1, ids: ["plain"] },
      ],
      other_failures: 0,
      at_fault: [],
    });

    clock.advance(400);
    const { at_fault } = await server.read(handle, "/fleet");
    expect(at_fault.map(({ id }) => id)).toEqual(["slow", "m2", "m3", "web-1", "plain"]);
    expect([at_fault[0].log, at_fault[3].log]).toEqual([`${"line\n".repeat(19)}Waiting for cache lock`, "no route"]);
  });
});

describe("the feed", () => {
  const feedOf = (handle, query = "") => server.read(handle, `/feed?include=events,machines,output${query}`);

  it("tells all that is kept, and then only what is new", async () => {
    const handle = await server.create({ count: 5, max_failures: 5 });
    await server.beat(handle, "id=a", "one\n");
    await server.signal(handle, { id: "plain", status: "FAILURE", log: "why\n" });
    const first = await feedOf(handle);
    expect(first).toMatchObject({ events: [{ type: "created" }, { type: "signal" }], more: false });
    expect(first.machines).toMatchObject([
      { id: "plain", state: "failed" },
      { id: "a", state: "booting" },
    ]);
    expect(first.output.map(({ text }) => text)).toEqual(["one\n", "why\n"]);

    const waiting = feedOf(handle, `&cursor=${first.next}&timeout=30`);
    await server.untilParked(1);
    await server.beat(handle, "id=a");
    await server.beat(handle, "id=a&offset=10", "two\n");
    const second = await waiting;
    expect(second).toMatchObject({ events: [], machines: [], output: [{ id: "a", text: "two\n", dropped: 6 }] });

    await server.ok("DELETE", `/v1/handles/${handle.name}/signals/a`);
    expect(await feedOf(handle, `&cursor=${second.next}`)).toMatchObject({ machines: [], removed: ["a"], output: [] });
  });

  it("goes on from the fleet's cursor, and tells of the end whatever is included", async () => {
    const handle = await server.create();
    await server.beat(handle, "id=a", "old");
    const { cursor } = await server.read(handle, "/fleet");
    const waiting = server.read(handle, `/feed?include=output&cursor=${cursor}&timeout=30`);
    await server.untilParked(1);
    await server.ok("POST", `/v1/handles/${handle.name}/cancel`);
    expect(await waiting).toMatchObject({ handle: { state: "cancelled" }, events: [], output: [] });
  });

  it("gives the handle alone, with a cursor at the end, whenever anything has happened", async () => {
    const handle = await server.create({ count: 2 });
    await server.signal(handle, { id: "done", status: "SUCCESS" });
    const ask = (cursor = "", timeout = 30) =>
      server.read(handle, `/feed?include=handle&cursor=${cursor}&timeout=${timeout}`);
    const empty = { events: [], machines: [], removed: [], output: [], more: false };
    let page = await ask();
    expect(page).toMatchObject({ ...empty, handle: { received: 1 }, now: iso() });
    for (const act of [
      () => server.beat(handle, "id=a"),
      () => server.beat(handle, "id=a", "output"),
      () => server.signal(handle, "{broken"),
    ]) {
      const waiting = ask(page.next);
      await server.untilParked(1);
      await act();
      page = await waiting;
      expect(page).toMatchObject({ ...empty, next: (await server.read(handle, "/fleet")).cursor });
    }
    await server.beat(handle, "id=a");
    expect((await ask(page.next, 0)).next).toBe(page.next);
    await stage(handle, "a", "packages");
    expect((await ask(page.next)).next).not.toBe(page.next);

    await server.ok("DELETE", `/v1/handles/${handle.name}`);
    await server.create({ name: handle.name });
    const gone = await server.api("GET", `/v1/handles/${handle.name}/feed?include=handle&cursor=${page.next}`);
    expect(gone.status).toBe(404);
  });

  it("gives a large fleet in pages, with nothing lost or told twice", async () => {
    const handle = await server.create({ count: 1000 });
    const ids = Array.from({ length: 260 }, (_, index) => `m${index}`);
    for (const round of [1, 2]) await Promise.all(ids.map((id) => server.beat(handle, `id=${id}`, `${id}:${round} `)));
    await Promise.all(ids.slice(0, 60).map((id) => server.signal(handle, { id, status: "SUCCESS" })));
    const [texts, states] = [{}, {}];
    let pages = 0;
    for (let page = { next: "", more: true }; page.more; pages++) {
      page = await feedOf(handle, `&cursor=${page.next}`);
      for (const { id, text } of page.output) texts[id] = (texts[id] ?? "") + text;
      for (const { id, state } of page.machines) states[id] = state;
    }
    expect(pages).toBeGreaterThan(2);
    expect(texts).toEqual(Object.fromEntries(ids.map((id) => [id, `${id}:1 ${id}:2 `])));
    expect(states).toEqual(await statesOf(handle, "?limit=1000"));
  });

  it("takes no cursor of another handle, nor of one that had its name", async () => {
    const [own, other] = [await server.create(), await server.ok("POST", "/v1/handles?project=other", {})];
    const { next } = await server.read(other, "/feed?project=other");
    expect((await server.api("GET", `/v1/handles/${own.name}/feed?cursor=${next}`)).status).toBe(404);
    const { cursor } = await server.read(own, "/fleet");
    await server.ok("DELETE", `/v1/handles/${own.name}`);
    await server.create({ name: own.name });
    expect((await server.api("GET", `/v1/handles/${own.name}/feed?cursor=${cursor}`)).status).toBe(404);
  });
});
