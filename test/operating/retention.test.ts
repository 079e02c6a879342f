// Retention on the store itself, with a clock that the test moves.
import { randomUUID } from "node:crypto";
import { problem } from "../../src/problems/problem.js";
import { readSignal } from "../../src/signals/read.js";
import { storeArrivals } from "../../src/engine/ingest.js";
import { foldCensus } from "../../src/store/tables/handle-counts.js";
import { createHandle, patchHandle } from "../../src/engine/configure.js";
import { bindToken, cancelHandle, deleteHandle, resetHandle, startHandle } from "../../src/engine/lifecycle.js";
import type { Database } from "../../src/store/database.js";
import { countHandles, listHandles } from "../../src/store/listing.js";
import { listRejections } from "../../src/store/tables/rejections.js";
import * as retention from "../../src/engine/retention.js";
import { onSettled } from "../../src/store/settlements.js";
import { openStore } from "../store/support.js";

const DAY_MS = 86_400_000;
const project = "p";
const key = (name: string) => ({ project, name });
const times = <T>(length: number, each: (index: number) => T) => Array.from({ length }, (_, index) => each(index));
/** It only moves on, from test to test too, as the rejection log expects of a clock. */
let nowMs = Date.UTC(2030, 0);

async function toTheEnd(batch: () => Promise<number>) {
  const sizes = [];
  for (let size; (size = await batch()) > 0;) sizes.push(size);
  return sizes;
}

describe(`retention`, () => {
  let database: Database;
  beforeEach(async () => {
    nowMs += DAY_MS;
    database = await openStore(() => nowMs);
    await database.write((sql) => sql.insert("signing_keys", [{ id: 1, material: "m", created_ms: 0 }]));
  });
  afterEach(() => database.close());

  const create = async (name: string, choices = {}) => (await createHandle(database, key(name), choices)).token;
  const rowsIn = async (from: string) =>
    (await database.read((sql) => sql.query<{ n: number }>(`SELECT count(*) AS n FROM ${from}`)))[0].n;
  const names = async () =>
    (await listHandles(database, { project, states: [], labels: [], sort: "newest", limit: 1000 }))
      .map(({ handle }) => handle.name)
      .sort();
  const expire = () => toTheEnd(() => retention.deleteExpiredHandles(database));
  const origin = (excerpt = "") => ({
    source: "127.0.0.1",
    userAgent: null,
    requestId: randomUUID(),
    excerpt: () => excerpt,
  });

  async function signal(token, ...queries: string[]) {
    const arrivals = queries.map(async (query) => ({
      ...origin(),
      handleId: token.handleId,
      sender: token,
      reading: await readSignal({ query, body: Buffer.alloc(0) }),
    }));
    return storeArrivals(database, await Promise.all(arrivals));
  }

  function refuse(handleId: string | null, sender, excerpts: string[]) {
    nowMs += 1000;
    const reading = { refusal: problem(sender === "stranger" ? "token_invalid" : "invalid_json", "No."), id: null };
    return storeArrivals(
      database,
      excerpts.map((excerpt) => ({ ...origin(excerpt), handleId, sender, reading })),
    );
  }

  const excerpts = async () =>
    (await listRejections(database, { project, unnamed: true, limit: 5000 })).map(({ details }) => details.excerpt);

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
    await cancelHandle(database, key("reopened"), null);
    await startHandle(database, key("reopened"));
    await signal(await create("forever", { keepSeconds: "forever" }), "status=ok");
    nowMs += 6 * DAY_MS;
    await expire();
    expect(await names()).toEqual(["forever", "held", "reopened", "running"]);
  });

  it.each([
    ["signalled", (token) => signal(token, "status=ok&id=late")],
    ["reset", () => resetHandle(database, key("a"), { keepToken: true, generation: null })],
    ["given a longer keep", () => patchHandle(database, key("a"), { keepSeconds: "forever" })],
  ])("spares a handle that is %s between the look and the lock", async (_, meanwhile) => {
    const token = await create("a", { keepSeconds: 60 });
    await signal(token, "status=ok");
    nowMs += 61_000;
    const interrupted = {
      read: (work) => database.read(work),
      write: (work) => meanwhile(token).then(() => database.write(work)),
    };
    expect(await retention.deleteExpiredHandles(interrupted as Database)).toBe(0);
    expect(await names()).toEqual(["a"]);
  });

  it("takes a large handle away at once, and its rows in small batches", async () => {
    const ids = times(1200, (index) => `m${index}`);
    const token = await create("big", { keepSeconds: 1, expect: ids });
    await bindToken(database, key("big"), "m1");
    await signal(token, ...ids.map((id) => `status=ok&id=${id}`));
    nowMs += 1000;
    await expire();
    expect(await names()).toEqual([]);
    expect(await signal(token, "status=ok&id=m1")).toMatchObject([
      { handle: { name: "big" }, rejection: { refusal: { code: "handle_gone" } } },
    ]);

    await signal(await create("big"), "status=ok");
    nowMs += 60_000;
    await retention.deleteOldSnapshots(database);
    const sizes = await toTheEnd(() => retention.deleteRemains(database));
    expect(Math.max(...sizes)).toBe(500);
    expect(sizes.reduce((sum, size) => sum + size)).toBeGreaterThan(3600);
    expect(await Promise.all(["handles", "signals", "tokens", "expected"].map(rowsIn))).toEqual([1, 1, 1, 0]);
  });

  it("deletes each handle once when several nodes sweep together", async () => {
    for (const name of times(30, String)) await signal(await create(name, { keepSeconds: 1 }), "status=ok");
    nowMs += 1000;
    const sizes = (await Promise.all(times(3, expire))).flat();
    expect(sizes.reduce((sum, size) => sum + size)).toBe(30);
    expect((await countHandles(database, project)).counts.succeeded).toBe(0);
  });

  it("deletes rejections by when they last came", async () => {
    const token = await create("a", { start: "manual" });
    await refuse(token.handleId, token, ["old", "again"]);
    await refuse(null, "stranger", ["unnamed"]);
    nowMs += 20 * DAY_MS;
    await refuse(token.handleId, token, ["again"]);
    nowMs += 11 * DAY_MS;
    expect(await retention.deleteOldRejections(database, Infinity)).toBe(0);
    await retention.deleteOldRejections(database, 30 * DAY_MS);
    expect(await excerpts()).toEqual(["again"]);
  });

  it("forgets a deleted handle's name after 30 days, and still says that it is gone", async () => {
    const token = await create("a");
    await deleteHandle(database, key("a"));
    nowMs += 29 * DAY_MS;
    expect(await retention.deleteOldNames(database)).toBe(0);
    nowMs += DAY_MS;
    expect(await retention.deleteOldNames(database)).toBe(1);
    expect(await signal(token, "status=ok")).toMatchObject([
      { handle: undefined, rejection: { refusal: { code: "handle_gone" } } },
    ]);
  });

  it("caps each kind overall, oldest first, and lets no kind push out another", async () => {
    const [a, b] = [await create("a"), await create("b")];
    for (const round of [1, 2, 3]) {
      const token = round === 2 ? b : a;
      await refuse(token.handleId, token, [`good ${round}`]);
      await signal(token, `status=PROGRESS&reason=${round}`);
    }
    for (const round of [1, 2, 3]) await refuse(b.handleId, "stranger", [`named ${round}`]);
    for (const round of [1, 2, 3, 4, 5, 6]) await refuse(null, "stranger", [`unnamed ${round}`]);
    for (const [name, cap] of Object.entries(retention.overallCaps))
      await toTheEnd(() => retention.deletePastCap(database, { ...cap, most: name === "strangersRejections" ? 4 : 2 }));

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
      "stranger",
      times(500, (index) => `bad ${index}`),
    );
    const receipts = await signal(token, ...times(1200, (index) => `status=PROGRESS&id=m&reason=${index}`));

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
    expect(receipts.at(-1).handle).toMatchObject({ tally: { rejections: 1700 } });
  });

  it("keeps the count of handles in each state exact through every change and fold", async () => {
    const lives = [
      () => undefined,
      (name, token) => signal(token, "status=ok"),
      (name, token) => signal(token, "status=fail"),
      (name, token) => signal(token, "status=fail").then(() => startHandle(database, key(name))),
      (name, token) => signal(token, "status=ok").then(() => patchHandle(database, key(name), { count: 2 })),
      (name) => cancelHandle(database, key(name), null),
      (name) => deleteHandle(database, key(name)),
      (name) => patchHandle(database, key(name), { timeoutSeconds: 1 }),
    ];
    await createHandle(database, { project: "another", name: "a" }, {});
    await Promise.all(
      [...lives, ...lives].map(async (live, index) => {
        await live(`h${index}`, await create(`h${index}`));
        await foldCensus(database);
      }),
    );
    nowMs += 1000;
    const { counts } = await countHandles(database, project);
    expect(counts).toEqual({ pending: 4, succeeded: 2, failed: 4, timed_out: 2, cancelled: 2 });
    await foldCensus(database);
    expect(await rowsIn("census")).toBe(6);
    expect((await countHandles(database, project)).counts).toEqual(counts);
  });

  it("tells of a settlement only once it is committed", async () => {
    await create("a");
    const failing = {
      write: (work) => database.write((sql) => work(sql).then(() => Promise.reject(new Error("disk full")))),
    } as Database;
    const told = [];
    for (const each of [failing, database]) onSettled(each, ({ state }) => told.push(state));
    await expect(cancelHandle(failing, key("a"), null)).rejects.toThrow("disk full");
    expect(told).toEqual([]);
    await cancelHandle(database, key("a"), null);
    expect(told).toEqual(["cancelled"]);
  });
});
