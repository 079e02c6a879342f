// Retention on the engine itself, with a clock that the test moves.
import { rowLimits } from "../../src/engine/retention-limits.js";
import { problem } from "../../src/problems/problem.js";
import type { EngineClient } from "../../src/service/engine-client.js";
import type { Database } from "../../src/store/database.js";
import { times } from "../support/lists.js";
import { clientOn, countRows, openEngine, origin, sendSignals } from "./support.js";

const DAY_MS = 86_400_000;
const project = "p";
const key = (name: string) => ({ project, name });
/** It only moves on, from test to test too, as the rejection log expects of a clock. */
let nowMs = Date.UTC(2030, 0);

async function toTheEnd(batch: () => Promise<number>) {
  const sizes = [];
  for (let size; (size = await batch()) > 0;) sizes.push(size);
  return sizes;
}

describe(`retention`, () => {
  let database: Database, client: EngineClient;
  beforeEach(async () => {
    nowMs += DAY_MS;
    ({ database, client } = await openEngine(() => nowMs));
  });
  afterEach(() => database.close());

  const create = async (name: string, settings = {}) =>
    (await client.run("createHandle", { named: key(name), settings })).token;
  const rowsIn = (from: string) => countRows(database, from);
  const names = async () =>
    (await client.query("listHandles", { project, states: [], labels: [], sort: "newest", limit: 1000 }))
      .map(({ handle }) => handle.name)
      .sort();
  const expire = () => toTheEnd(() => client.run("deleteExpiredHandles"));
  const signal = (token, ...queries: string[]) => sendSignals(client, token, ...queries);

  function refuse(handleId: string | null, sender, excerpts: string[]) {
    nowMs += 1000;
    const reading = { refusal: problem(sender === "unverified" ? "token_invalid" : "invalid_json", "No."), id: null };
    return client.run("ingestSignals", {
      arrivals: excerpts.map((excerpt) => ({ ...origin, excerpt, handleId, sender, reading })),
    });
  }

  const excerpts = async () =>
    (await client.query("listRejections", { project, unnamed: true, limit: 5000 })).map(
      ({ details }) => details.excerpt,
    );

  it("deletes a settled handle once its keep has passed, with all that hangs on it", async () => {
    await signal(await create("a", { keepSeconds: 60, labels: { k: "v" }, expect: ["x"] }), "status=ok&id=x");
    nowMs += 59_999;
    await expire();
    expect(await names()).toEqual(["a"]);
    nowMs += 1;
    await expire();
    for (const table of ["handles", "signals", "events", "tokens", "labels", "expected"])
      expect([table, await rowsIn(table)]).toEqual([table, 0]);
  });

  it("never deletes a handle that is pending, reopened or kept for ever", async () => {
    await create("held", { keepSeconds: 1, start: "manual" });
    await create("running", { keepSeconds: 1, timeoutSeconds: 7 * 86_400 });
    await create("reopened", { keepSeconds: 1, timeoutSeconds: 7 * 86_400 });
    await client.run("cancelHandle", { named: key("reopened"), reason: null });
    await client.run("startHandle", { named: key("reopened") });
    await signal(await create("forever", { keepSeconds: "forever" }), "status=ok");
    nowMs += 6 * DAY_MS;
    await expire();
    expect(await names()).toEqual(["forever", "held", "reopened", "running"]);
  });

  it.each([
    ["signalled", (token) => signal(token, "status=ok&id=late")],
    ["reset", () => client.run("resetHandle", { named: key("a"), keepToken: true, generation: null })],
    ["given a longer keep", () => client.run("patchHandle", { named: key("a"), changes: { keepSeconds: "forever" } })],
  ])("spares a handle that is %s between the look and the lock", async (_, meanwhile) => {
    const token = await create("a", { keepSeconds: 60 });
    await signal(token, "status=ok");
    nowMs += 61_000;
    // The search finds the handle as it was before, as it can on PostgreSQL, where it holds no lock.
    const found = await database.read((sql) => sql.query("SELECT * FROM handles"));
    await meanwhile(token);
    const withOldSearch = (sql) =>
      new Proxy(sql, {
        get:
          (_, name) =>
          (text, ...rest) =>
            /expires_ms <=/.test(text) ? found : sql[name](text, ...rest),
      });
    const late = clientOn({ write: (work) => database.write((sql) => work(withOldSearch(sql))) });
    expect(found).toHaveLength(1);
    expect(await late.run("deleteExpiredHandles")).toBe(0);
    expect(await names()).toEqual(["a"]);
  });

  it("takes a large handle away at once, and its rows in small batches", async () => {
    const ids = times(1200, (index) => `m${index}`);
    const token = await create("big", { keepSeconds: 1, expect: ids });
    await client.run("bindToken", { named: key("big"), id: "m1" });
    await signal(token, ...ids.map((id) => `status=ok&id=${id}`));
    nowMs += 1000;
    await expire();
    expect(await names()).toEqual([]);
    expect(await signal(token, "status=ok&id=m1")).toMatchObject([
      { handle: { name: "big" }, refusal: { code: "handle_gone" } },
    ]);

    await signal(await create("big"), "status=ok");
    nowMs += 60_000;
    await client.run("deleteOldSnapshots");
    const sizes = await toTheEnd(() => client.run("purgeDeletedHandles"));
    expect(Math.max(...sizes)).toBe(500);
    expect(sizes.reduce((sum, size) => sum + size)).toBeGreaterThan(3600);
    expect(await Promise.all(["handles", "signals", "tokens", "expected"].map(rowsIn))).toEqual([1, 1, 1, 0]);
  });

  it("deletes each handle once when several nodes sweep together", async () => {
    for (const name of times(30, String)) await signal(await create(name, { keepSeconds: 1 }), "status=ok");
    nowMs += 1000;
    const sizes = (await Promise.all(times(3, expire))).flat();
    expect(sizes.reduce((sum, size) => sum + size)).toBe(30);
    expect((await client.query("countHandles", { project })).counts.succeeded).toBe(0);
  });

  it("deletes rejections by when they last came", async () => {
    const token = await create("a", { start: "manual" });
    await refuse(token.handleId, token, ["old", "again"]);
    await refuse(null, "unverified", ["unnamed"]);
    nowMs += 20 * DAY_MS;
    await refuse(token.handleId, token, ["again"]);
    nowMs += 11 * DAY_MS;
    expect(await client.run("deleteOldRejections", { keepMs: Infinity })).toBe(0);
    await client.run("deleteOldRejections", { keepMs: 30 * DAY_MS });
    expect(await excerpts()).toEqual(["again"]);
  });

  it("forgets a deleted handle's name after 30 days, and still says that it is gone", async () => {
    const token = await create("a");
    await client.run("deleteHandle", { named: key("a") });
    nowMs += 29 * DAY_MS;
    expect(await client.run("deleteOldNames")).toBe(0);
    nowMs += DAY_MS;
    expect(await client.run("deleteOldNames")).toBe(1);
    expect(await signal(token, "status=ok")).toMatchObject([{ handle: undefined, refusal: { code: "handle_gone" } }]);
  });

  it("caps each kind overall, oldest first, and lets no kind push out another", async () => {
    const [a, b] = [await create("a"), await create("b")];
    for (const round of [1, 2, 3]) {
      const token = round === 2 ? b : a;
      await refuse(token.handleId, token, [`good ${round}`]);
      await signal(token, `status=PROGRESS&reason=${round}`);
    }
    for (const round of [1, 2, 3]) await refuse(b.handleId, "unverified", [`named ${round}`]);
    for (const round of [1, 2, 3, 4, 5, 6]) await refuse(null, "unverified", [`unnamed ${round}`]);
    for (const [limit, { kept }] of Object.entries(rowLimits)) {
      rowLimits[limit].kept = limit === "rejectionsWithoutToken" ? 4 : 2;
      const surpluses = await client.query("findSurplusRows").finally(() => (rowLimits[limit].kept = kept));
      for (const surplus of surpluses) await toTheEnd(() => client.run("deleteSurplusRows", surplus));
    }

    expect(await excerpts()).toEqual(["unnamed 6", "unnamed 5", "named 3", "named 2", "good 3", "good 2"]);
    for (const lane of ["life", "chatter", "refusal", "stranger"])
      expect([lane, await rowsIn(`events WHERE lane = '${lane}'`)]).toEqual([lane, 2]);
  });

  it("caps what one handle keeps of each kind, while its total stays exact", async () => {
    const token = await create("a", { count: 2 });
    await signal(token, "status=ok&id=first");
    await refuse(
      token.handleId,
      token,
      times(1200, (index) => `good ${index}`),
    );
    await refuse(
      token.handleId,
      "unverified",
      times(500, (index) => `bad ${index}`),
    );
    await signal(token, ...times(1200, (index) => `status=PROGRESS&id=m&reason=${index}`));

    const kept = await excerpts();
    expect([kept.length, kept[0], kept[99], kept[100], kept[1099]]).toEqual([
      1100,
      "bad 499",
      "bad 400",
      "good 1199",
      "good 200",
    ]);
    const lanes = ["result", "chatter", "refusal", "stranger"].map((lane) => rowsIn(`events WHERE lane = '${lane}'`));
    expect(await Promise.all(lanes)).toEqual([1, 1000, 1000, 100]);
    expect((await client.query("readHandle", key("a"))).report.handle).toMatchObject({ tally: { rejections: 1700 } });
  });

  it("keeps the count of handles in each state exact through every change and fold", async () => {
    const lives = [
      () => undefined,
      (name, token) => signal(token, "status=ok"),
      (name, token) => signal(token, "status=fail"),
      (name, token) => signal(token, "status=fail").then(() => client.run("startHandle", { named: key(name) })),
      (name, token) =>
        signal(token, "status=ok").then(() => client.run("patchHandle", { named: key(name), changes: { count: 2 } })),
      (name) => client.run("cancelHandle", { named: key(name), reason: null }),
      (name) => client.run("deleteHandle", { named: key(name) }),
      (name) => client.run("patchHandle", { named: key(name), changes: { timeoutSeconds: 1 } }),
    ];
    await client.run("createHandle", { named: { project: "another", name: "a" }, settings: {} });
    await Promise.all(
      [...lives, ...lives].map(async (live, index) => {
        await live(`h${index}`, await create(`h${index}`));
        await client.run("compactHandleCounts");
      }),
    );
    nowMs += 1000;
    const { counts } = await client.query("countHandles", { project });
    expect(counts).toEqual({ pending: 4, succeeded: 2, failed: 4, timed_out: 2, cancelled: 2 });
    await client.run("compactHandleCounts");
    // Six counts of handles, and each project's count of changes.
    expect(await rowsIn("census")).toBe(8);
    expect((await client.query("countHandles", { project })).counts).toEqual(counts);
  });

  it("tells of a settlement only once it is committed", async () => {
    await create("a");
    const failing = clientOn({
      write: (work) => database.write((sql) => work(sql).then(() => Promise.reject(new Error("disk full")))),
    });
    const told = [];
    for (const each of [failing, client])
      each.onCommit(({ settled }) => told.push(...settled.map(({ state }) => state)));
    await expect(failing.run("cancelHandle", { named: key("a"), reason: null })).rejects.toThrow("disk full");
    expect(told).toEqual([]);
    await client.run("cancelHandle", { named: key("a"), reason: null });
    expect(told).toEqual(["cancelled"]);
  });
});
