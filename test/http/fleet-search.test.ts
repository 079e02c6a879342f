// A fleet as the dashboard reads it: searched, judged for slowness, and counted by arrival.
import { apiAt } from "../support/api.js";
import { testClock } from "../support/clock.js";
import { startServer, type Server } from "../support/server.js";

const clock = testClock();
let server: Server;
let reader: ReturnType<typeof apiAt>;
beforeAll(async () => {
  clock.freeze(Math.ceil(Date.now() / 1000) * 1000);
  server = await startServer({}, clock);
  reader = apiAt(server.url, (await server.ok("POST", "/v1/keys", { name: "reader", role: "read" })).key);
});
afterAll(() => expect(server.logged("fault")).toEqual([]));

const iso = (ms = clock.now()) => new Date(ms).toISOString();
const idsOf = (items) => items.map(({ id }) => id);
const listIds = (prefix: string, count: number) => Array.from({ length: count }, (_, at) => `${prefix}-${at + 1}`);
const send = (handle, ids: string[], fields: object) =>
  Promise.all(ids.map((id) => server.signal(handle, { id, ...fields })));
const enter = (handle, reason: string, ...ids: string[]) => send(handle, ids, { status: "PROGRESS", reason });
const succeed = (handle, ...ids: string[]) => send(handle, ids, { status: "SUCCESS" });
const act = ({ name }, action: string, body?: object) => server.ok("POST", `/v1/handles/${name}/${action}`, body);
const forget = ({ name }, id: string) => server.ok("DELETE", `/v1/handles/${name}/signals/${id}`);

const fleetOf = (handle) => reader.read(handle, "/fleet");
const search = (handle, query = {}) => reader.read(handle, `/fleet/machines?${new URLSearchParams(query)}`);
const findIds = async (handle, query = {}) =>
  (await reader.read(handle, `/fleet/ids?${new URLSearchParams(query)}`)).ids;

describe("a search", () => {
  it("gives any stretch of the ids, with their numbers in order and letter case aside", async () => {
    const ordered = ["2", "10", "db-1", "Web-1", "web-02", "web-2", "web-2.9", "web-2.10", "WEB-3", "web-10", "é-1"];
    const handle = await server.create({ count: 99 });
    await succeed(handle, ...ordered.filter((_, at) => at % 2 === 0).toReversed());
    expect((await search(handle)).total).toBe(6);
    await enter(handle, "packages", ...ordered.filter((_, at) => at % 2 === 1));
    expect(await findIds(handle)).toEqual(ordered);
    const { items, ...rest } = await search(handle, { offset: 8, limit: 2 });
    expect([idsOf(items), rest]).toEqual([["WEB-3", "web-10"], { total: 11, now: iso(), similar: [] }]);
    expect(await search(handle, { offset: 11 })).toMatchObject({ total: 11, items: [] });
  });

  it("gives all 5,000 expected ids, though none was heard", async () => {
    const expected = listIds("web", 5000);
    const handle = await server.create({ expect: expected.toReversed() });
    expect(await findIds(handle, { state: "missing" })).toEqual(expected);
    expect(idsOf((await search(handle, { offset: 4700, limit: 200 })).items)).toEqual(expected.slice(4700, 4900));
  });

  it("filters by state, cause and stage, together too", async () => {
    const handle = await server.create({ expect: listIds("web", 7), count: 1, max_failures: 5, start: "manual" });
    await server.beat(handle, "id=web-1");
    await enter(handle, "packages", ...listIds("web", 4));
    await enter(handle, "app", "web-5");
    clock.advance(61);
    for (const id of ["web-3", "web-5"]) await send(handle, [id], { status: "FAILURE", reason: `${id}: no disk` });
    await send(handle, ["web-6"], { status: "FAILURE", reason: " " });
    await succeed(handle, "web-4");
    expect(await findIds(handle, { state: "lost,missing" })).toEqual(["web-1", "web-7"]);
    expect(await findIds(handle, { stage: "packages" })).toEqual(["web-1", "web-2", "web-3"]);
    expect(await findIds(handle, { stage: "packages", cause: "{id}: no disk", search: "WEB" })).toEqual(["web-3"]);
    expect(await findIds(handle, { state: "", cause: "", stage: "", search: "", slow: "" })).toHaveLength(7);
    const { failures, stages } = await fleetOf(handle);
    expect(failures).toEqual([
      { cause: "{id}: no disk", count: 2, ids: ["web-3", "web-5"], stage: "packages" },
      { cause: "No reason was given", count: 1, ids: ["web-6"], stage: null },
    ]);
    for (const { cause, ids } of failures) expect(await findIds(handle, { cause })).toEqual(ids);
    expect(stages[0]).toMatchObject({ name: "packages", finished: 1, current: 2, lost: 1, failed: 1 });
  });

  it("finds a whole id first, however many others hold it, and takes the search as plain text", async () => {
    const handle = await server.create({ expect: [...listIds("a-web", 300), "Web-1", "50%_off"] });
    const { total, items } = await search(handle, { search: " wEB-1 ", limit: 2 });
    expect([total, idsOf(items)]).toEqual([112, ["Web-1", "a-web-1"]]);
    expect(await findIds(handle, { search: "%_" })).toEqual(["50%_off"]);
    expect(await findIds(handle, { search: ".*\0" })).toEqual([]);
  });

  it.each([
    [{ search: "wbe-2" }, ["web-2"]],
    [{ search: "WEB_02" }, ["web-2", "web-1", "web-12"]],
    [{ search: "db.example.com" }, ["db"]],
    [{ search: "something else" }, []],
    [{ search: "web-1", state: "failed" }, []],
  ])("offers near matches for %j", async (query, similar) => {
    const handle = await server.create({ expect: ["db", "web-1", "web-2", "web-12"] });
    expect(await search(handle, query)).toMatchObject({ total: 0, items: [], similar });
  });

  it("tells which results came late or by hand, and each machine's last refusal", async () => {
    const handle = await server.create({ expect: listIds("web", 14), timeout: 30 });
    await act(handle, "signals", { id: "web-1", status: "SUCCESS" });
    for (const id of ["web-2", "web-13"])
      await server.signal(await server.ok("PUT", `/v1/handles/${handle.name}/tokens/${id}`), "{status: SUCCESS}");
    const refusal = { code: "invalid_json", cause: "quotes_stripped", at: iso() };
    clock.advance(31);
    await succeed(handle, "web-2");
    expect((await search(handle, { limit: 3 })).items).toMatchObject([
      { id: "web-1", late: false, by_hand: true, refusal: null },
      { id: "web-2", late: true, by_hand: false, refusal },
      { id: "web-3", state: "missing", late: false, by_hand: false, slow: null, refusal: null },
    ]);
    const { missing } = await fleetOf(handle);
    expect(idsOf(missing)).toEqual(["web-13", ...listIds("web", 11).slice(2)]);
    expect(missing[0].refusal).toEqual(refusal);
  });

  it("follows every kind of change from one request to the next", async () => {
    const handle = await server.create({ count: 9, max_failures: 9 });
    const states = async () => (await search(handle)).items.map(({ id, state }) => `${id} ${state}`);
    await server.beat(handle, "id=a");
    await succeed(handle, "b");
    expect(await states()).toEqual(["a booting", "b succeeded"]);
    clock.advance(61);
    await send(handle, ["b"], { status: "FAILURE", reason: "after all" });
    expect([await findIds(handle, { state: "lost" }), await findIds(handle, { cause: "after all" })]).toEqual([
      ["a"],
      ["b"],
    ]);
    await forget(handle, "b");
    expect(await states()).toEqual(["a lost"]);
    await server.ok("PATCH", `/v1/handles/${handle.name}`, { expect: ["A", "c"], count: 2 });
    expect(await states()).toEqual(["A lost", "c missing"]);
    await act(handle, "reset");
    expect(await states()).toEqual(["A missing", "c missing"]);
  });

  it.each(["limit=201", "limit=0", "offset=-1", "state=gone", "slow=maybe"])("refuses %s", async (query) => {
    const { status, body } = await reader.api("GET", `/v1/handles/any/fleet/machines?${query}`);
    expect([status, body.detail]).toEqual([400, expect.stringContaining(query.split("=")[0])]);
  });
});

describe("a slow machine", () => {
  /** Each machine is past "packages" after its seconds, and one with null is still in it at the end. */
  async function boot(seconds: (number | null)[], endSeconds: number) {
    const handle = await server.create({ count: 999 });
    const ids = listIds("m", seconds.length);
    await enter(handle, "packages", ...ids);
    let passed = 0;
    for (const at of [...new Set([...seconds.filter((each) => each !== null), endSeconds])].sort((a, b) => a - b)) {
      clock.advance(at - passed);
      passed = at;
      await succeed(handle, ...ids.filter((_, index) => seconds[index] === at));
    }
    return handle;
  }

  it.each([
    ["one of two, while it is in the stage", [10, null], 31, ["m-2"]],
    ["one of two, when it has finished", [10, 31], 31, ["m-2"]],
    ["not one at twice the usual time and ten seconds", [10, null, 30], 30, []],
    ["one of three", [10, 12, 33], 33, ["m-3"]],
    ["not those that took as long as most", [10, 300, 300], 300, []],
    ["three that hang where one got through", [10, null, null, null], 300, ["m-2", "m-3", "m-4"]],
    ["not the many, where one had nothing to do", [1, null, null, null, null], 300, []],
    ["none when nobody has finished", [null, null], 300, []],
    ["not one alone", [300], 300, []],
  ])("is %s", async (_, seconds, endSeconds, slowIds) => {
    const handle = await boot(seconds, endSeconds);
    expect(await findIds(handle, { slow: true })).toEqual(slowIds);
    expect(idsOf((await search(handle)).items.filter(({ slow }) => slow !== null))).toEqual(slowIds);
    const { slow_count, stages, stragglers } = await fleetOf(handle);
    expect([slow_count, stages[0].slow]).toEqual([slowIds.length, slowIds.length]);
    expect(idsOf(stragglers)).toEqual(await findIds(handle, { slow: true, state: "booting" }));
  });

  it("becomes so by time alone, stays so in later stages, and is told by its worst", async () => {
    const handle = await server.create({ count: 9 });
    const slowness = async () => (await search(handle, { search: "b" })).items[0].slow;
    await enter(handle, "packages", "a", "b");
    clock.advance(10);
    await enter(handle, "app", "a");
    clock.advance(5);
    await succeed(handle, "a");
    expect(await slowness()).toBeNull();
    clock.advance(45);
    const packages = { stage: "packages", seconds: 60, usual_seconds: 10 };
    expect(await slowness()).toEqual(packages);
    await enter(handle, "app", "b");
    expect(await fleetOf(handle)).toMatchObject({
      slow_count: 1,
      stragglers: [],
      stages: [{ start_seconds: 0 }, { start_seconds: 35 }],
    });
    clock.advance(40);
    expect(await slowness()).toEqual(packages);
    clock.advance(40);
    await send(handle, ["b"], { status: "FAILURE" });
    clock.advance(100);
    expect(await slowness()).toEqual({ stage: "app", seconds: 80, usual_seconds: 5 });
  });

  it("counts both times in a stage that it has gone through twice", async () => {
    const handle = await boot([10, null], 20);
    await enter(handle, "rebooting", "m-2");
    clock.advance(50);
    await enter(handle, "packages", "m-2");
    clock.advance(11);
    expect((await fleetOf(handle)).unfinished).toMatchObject([{ slow: { stage: "packages", seconds: 31 } }]);
  });
});

describe("the fleet", () => {
  it("names some of the lost, the slow and the rest that hold a pending wait up", async () => {
    const handle = await server.create({ count: 30 });
    for (const id of listIds("lost", 12)) await server.beat(handle, `id=${id}`);
    await enter(handle, "packages", "done", "slow");
    await succeed(handle, "done");
    clock.advance(61);
    await enter(handle, "app", "older");
    clock.advance(1);
    await enter(handle, "app", "newer");
    const fleet = await fleetOf(handle);
    expect(fleet).toMatchObject({ expected: null, unnamed: 14, reopens_as: null, missing: [], straggler_count: 13 });
    expect(idsOf(fleet.unfinished)).toEqual([...listIds("lost", 7), "slow", "older", "newer"]);
  });

  it("keeps the stages in order when only the fastest has come to the last", async () => {
    const handle = await server.create({ count: 3 });
    await enter(handle, "packages", "a", "b", "c");
    for (const stage of ["database", "app"]) await enter(handle, stage, "a");
    clock.advance(100);
    await enter(handle, "database", "b", "c");
    expect((await fleetOf(handle)).stages.map(({ name }) => name)).toEqual(["packages", "database", "app"]);
  });

  it("has last lines only when they are asked for, and never for a read key", async () => {
    const handle = await server.create({ count: 3, max_failures: 1 });
    await server.beat(handle, "id=hung", `${"x".repeat(20_000)}\n${"line\n".repeat(30)}Waiting for cache lock`);
    await send(handle, ["broken"], { status: "FAILURE", log: "no route" });
    expect(await server.read(handle, "/fleet?logs=true")).toMatchObject({
      unfinished: [{ id: "hung", log: `${"line\n".repeat(19)}Waiting for cache lock` }],
      failures: [{ endings: [{ log: "no route" }] }],
    });
    expect(JSON.stringify(await server.read(handle, "/fleet"))).not.toContain('"log"');
    await act(handle, "cancel");
    const { at_fault, failures } = await server.read(handle, "/fleet?logs=false");
    expect([at_fault[0].log, failures[0].endings]).toEqual(["no route", undefined]);
    expect(JSON.stringify(await fleetOf(handle))).not.toContain('"log"');
    const refused = await reader.api("GET", `/v1/handles/${handle.name}/fleet?logs=true`);
    expect(refused).toMatchObject({ status: 403, body: { code: "forbidden" } });
  });

  it.each([
    ["pending", () => undefined],
    ["succeeded", (handle) => succeed(handle, "a", "b")],
    ["failed", (handle) => send(handle, ["b"], { status: "FAILURE" })],
  ])("foresees that reopening gives %s", async (state, afterwards) => {
    const handle = await server.create({ expect: ["a", "b"], lost_after: 30 });
    await server.beat(handle, "id=a");
    clock.advance(31);
    await afterwards(handle);
    expect(await fleetOf(handle)).toMatchObject({
      handle: { state: "timed_out" },
      reopens_as: state,
      expected: 2,
      unnamed: 0,
    });
    expect((await act(handle, "start")).state).toBe(state);
    expect((await fleetOf(handle)).reopens_as).toBe(state === "failed" ? state : null);
  });
});

describe("a log's id", () => {
  const logIdOf = async (handle) => (await server.read(handle, "/machines/a/log")).log_id;

  it("stays while one live log grows and is trimmed, through a reboot and a result", async () => {
    const handle = await server.create();
    await enter(handle, "packages", "a");
    const first = await logIdOf(handle);
    for (const stream of ["s", "s", "s", "t"]) await server.beat(handle, `id=a&stream=${stream}`, "x".repeat(40_000));
    await send(handle, ["a"], { status: "FAILURE", log: "tail" });
    expect(await server.read(handle, "/machines/a/log")).toMatchObject({ log_id: first, dropped: 160_000 - 65_536 });
  });

  it("changes whenever the log begins anew", async () => {
    let handle = await server.create();
    const logIds = [];
    for (const step of [
      () => undefined,
      () => forget(handle, "a"),
      () => act(handle, "reset", { keep_token: true }),
      async () => {
        await server.ok("DELETE", `/v1/handles/${handle.name}`);
        handle = await server.create({ name: handle.name });
      },
    ]) {
      await step();
      await server.beat(handle, "id=a", "same");
      logIds.push(await logIdOf(handle));
    }
    await forget(handle, "a");
    for (const log of ["same", "else"]) {
      await send(handle, ["a"], { status: "SUCCESS", log });
      logIds.push(await logIdOf(handle));
    }
    await server.beat(handle, "id=a", "same");
    expect(new Set([...logIds, await logIdOf(handle)]).size).toBe(7);
  });

  it("ends a wait for more, even if the new log is as long as the old", async () => {
    const handle = await server.create({ count: 2 });
    await server.beat(handle, "id=a", "one");
    const first = await logIdOf(handle);
    const waiting = server.read(handle, "/machines/a/log?after=3&timeout=30");
    await server.untilParked(1);
    await forget(handle, "a");
    await server.beat(handle, "id=a", "two");
    expect((await waiting).log_id).not.toBe(first);
  });
});

describe("arrivals", () => {
  const pointsOf = async (handle) => (await reader.read(handle, "/arrivals")).points;

  it("has a point for each moment of a few, and counts only the stored results", async () => {
    const handle = await server.create({ count: 9, max_failures: 9 });
    await enter(handle, "packages", "busy");
    expect(await pointsOf(handle)).toEqual([]);
    const firstMs = clock.now();
    await succeed(handle, "a", "b", "c", "d");
    clock.advance(5);
    await send(handle, ["c"], { status: "FAILURE" });
    await forget(handle, "d");
    expect(await pointsOf(handle)).toEqual([
      { at: iso(firstMs), successes: 2, failures: 0 },
      { at: iso(), successes: 2, failures: 1 },
    ]);
  });

  it("is exact at each of at most 100 points, and a result a day late takes no detail from the others", async () => {
    const handle = await server.create({ count: 999, max_failures: 999, start: "manual" });
    const sent = [];
    for (const [at, id] of listIds("m", 220).entries()) {
      if (at === 30) await act(handle, "start");
      if (at === 200) await act(handle, "cancel");
      clock.advance(at === 219 ? 86_400 : 1);
      sent.push({ at: iso(), status: at % 7 === 0 ? "FAILURE" : "SUCCESS" });
      await send(handle, [id], { status: sent[at].status });
    }
    const points = await pointsOf(handle);
    const countBy = (until: string, wanted: string) =>
      sent.filter(({ at, status }) => at <= until && status === wanted).length;
    expect(points).toEqual(
      points.map(({ at }) => ({ at, successes: countBy(at, "SUCCESS"), failures: countBy(at, "FAILURE") })),
    );
    expect(points.map(({ at }) => at)).toEqual(points.map(({ at }) => at).toSorted());
    expect([points.length, points.at(-1).at]).toEqual([92, iso()]);
  });
});

it("says whether a start, a cancel or a reset has done anything", async () => {
  const handle = await server.create({ start: "manual" });
  const twice = async (action: string, body?: object) => [
    (await act(handle, action, body)).changed,
    (await act(handle, action, body)).changed,
  ];
  expect(await twice("start")).toEqual([true, false]);
  expect(await twice("cancel")).toEqual([true, false]);
  expect(await twice("start")).toEqual([true, false]);
  await succeed(handle, "a");
  expect([...(await twice("start")), ...(await twice("cancel"))]).toEqual([false, false, false, false]);
  expect(await twice("reset", { generation: 1 })).toEqual([true, false]);
  expect(await twice("reset", { revision: "r" })).toEqual([true, false]);
  expect(await twice("reset")).toEqual([true, true]);
});
