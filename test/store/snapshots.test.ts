// What is kept for waiters is kept no longer than they need it.
import { readSignal } from "../../src/signals/read.js";
import { storeArrivals } from "../../src/engine/ingest.js";
import { createHandle } from "../../src/engine/configure.js";
import { deleteHandle, forgetId, resetHandle } from "../../src/engine/lifecycle.js";
import type { Database } from "../../src/store/database.js";
import { countHandles, listHandles } from "../../src/store/listing.js";
import { deleteOldSnapshots } from "../../src/engine/retention.js";
import { openStore } from "./support.js";

const named = { project: "p", name: "web" };
let database: Database;
let nowMs = Date.UTC(2030, 0);

beforeEach(async () => {
  database = await openStore(() => nowMs);
  await database.write((sql) => sql.insert("signing_keys", [{ id: 1, material: "m", created_ms: 0 }]));
});

const rowsIn = async (table: string) => (await database.read((sql) => sql.query(`SELECT 1 FROM ${table}`))).length;

async function succeed(token, id: string) {
  const reading = await readSignal({ query: `status=SUCCESS&id=${id}&data=secret`, body: Buffer.alloc(0) });
  const origin = { source: "127.0.0.1", userAgent: null, requestId: id, excerpt: () => "" };
  return (await storeArrivals(database, [{ ...origin, handleId: token.handleId, sender: token, reading }]))[0];
}

describe.each([
  ["a delete", () => deleteHandle(database, named)],
  ["a reset", () => resetHandle(database, named, { keepToken: true, generation: null })],
  ["a forgotten id", () => forgetId(database, named, "a")],
])("%s", (_, undo) => {
  it("leaves a signal's data until a minute after it came", async () => {
    await succeed((await createHandle(database, named, {})).token, "a");
    nowMs += 59_999;
    await undo();
    await deleteOldSnapshots(database);
    expect(await rowsIn("signals")).toBe(1);
    nowMs += 1;
    await deleteOldSnapshots(database);
    expect([await rowsIn("signals"), await rowsIn("snapshots")]).toEqual([0, 0]);
  });

  it.each([1, 2])("leaves nothing of an older signal, with a count of %d", async (count) => {
    await succeed((await createHandle(database, named, { count })).token, "a");
    nowMs += 60_000;
    await undo();
    expect([await rowsIn("signals"), await rowsIn("snapshots")]).toEqual([0, 0]);
  });
});

it("copies a settled handle once, however many of its older ids are forgotten", async () => {
  const { token } = await createHandle(database, named, { count: 4 });
  for (const id of "abc") await succeed(token, id);
  nowMs += 60_000;
  await succeed(token, "d");
  for (const id of "abc") await forgetId(database, named, id);
  expect(await rowsIn("snapshots")).toBe(1);
});

it("copies a handle once for the fresh results that it has, and again for one that comes after", async () => {
  const { token } = await createHandle(database, named, { count: 9 });
  for (const id of "abc") await succeed(token, id);
  nowMs += 1;
  for (const id of "abc") await forgetId(database, named, id);
  expect(await rowsIn("snapshots")).toBe(1);
  await succeed(token, "d");
  await forgetId(database, named, "d");
  expect(await rowsIn("snapshots")).toBe(2);
});

it("keeps a copy for as long as the newest result in it is owed", async () => {
  const { token } = await createHandle(database, named, { count: 9 });
  await succeed(token, "a");
  nowMs += 59_000;
  await succeed(token, "b");
  nowMs += 1;
  for (const id of "ab") await forgetId(database, named, id);
  nowMs += 59_000;
  await deleteOldSnapshots(database);
  expect(await rowsIn("signals")).toBe(2);
});

it("shows a deleted handle's snapshot to no list, count or sender", async () => {
  const { token } = await createHandle(database, named, {});
  await succeed(token, "a");
  await deleteHandle(database, named);
  expect(await listHandles(database, { project: "p", states: [], labels: [], sort: "newest", limit: 9 })).toEqual([]);
  expect((await countHandles(database, "p")).counts.succeeded).toBe(0);
  expect(await succeed(token, "b")).toMatchObject({ rejection: { refusal: { code: "handle_gone" } } });
});
