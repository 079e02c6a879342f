// What is kept for waiters is kept no longer than they need it.
import type { EngineClient } from "../../src/service/engine-client.js";
import type { Database } from "../../src/store/database.js";
import { countRows, openEngine, sendSignals } from "./support.js";

const named = { project: "p", name: "web" };
let database: Database, client: EngineClient;
let nowMs = Date.UTC(2030, 0);

beforeEach(async () => {
  ({ database, client } = await openEngine(() => nowMs));
});

const rowsIn = (table: string) => countRows(database, table);

const succeed = async (token, id: string) =>
  (await sendSignals(client, token, `status=SUCCESS&id=${id}&data=secret`))[0];

describe.each([
  ["a delete", () => client.run("deleteHandle", { named })],
  ["a reset", () => client.run("resetHandle", { named, keepToken: true, generation: null })],
  ["a forgotten id", () => client.run("forgetId", { named, id: "a" })],
])("%s", (_, undo) => {
  it("leaves a signal's data until a minute after it came", async () => {
    await succeed((await client.run("createHandle", { named, settings: {} })).token, "a");
    nowMs += 59_999;
    await undo();
    await client.run("deleteOldSnapshots");
    expect(await rowsIn("signals")).toBe(1);
    nowMs += 1;
    await client.run("deleteOldSnapshots");
    expect([await rowsIn("signals"), await rowsIn("snapshots")]).toEqual([0, 0]);
  });

  it.each([1, 2])("leaves nothing of an older signal, with a count of %d", async (count) => {
    await succeed((await client.run("createHandle", { named, settings: { count } })).token, "a");
    nowMs += 60_000;
    await undo();
    expect([await rowsIn("signals"), await rowsIn("snapshots")]).toEqual([0, 0]);
  });
});

it("copies a settled handle once, however many of its older ids are forgotten", async () => {
  const { token } = await client.run("createHandle", { named, settings: { count: 4 } });
  for (const id of "abc") await succeed(token, id);
  nowMs += 60_000;
  await succeed(token, "d");
  for (const id of "abc") await client.run("forgetId", { named, id });
  expect(await rowsIn("snapshots")).toBe(1);
});

it("copies a handle once for the fresh results that it has, and again for one that comes after", async () => {
  const { token } = await client.run("createHandle", { named, settings: { count: 9 } });
  for (const id of "abc") await succeed(token, id);
  nowMs += 1;
  for (const id of "abc") await client.run("forgetId", { named, id });
  expect(await rowsIn("snapshots")).toBe(1);
  await succeed(token, "d");
  await client.run("forgetId", { named, id: "d" });
  expect(await rowsIn("snapshots")).toBe(2);
});

it("keeps a copy for as long as the newest result in it is owed", async () => {
  const { token } = await client.run("createHandle", { named, settings: { count: 9 } });
  await succeed(token, "a");
  nowMs += 59_000;
  await succeed(token, "b");
  nowMs += 1;
  for (const id of "ab") await client.run("forgetId", { named, id });
  nowMs += 59_000;
  await client.run("deleteOldSnapshots");
  expect(await rowsIn("signals")).toBe(2);
});

it("shows a deleted handle's snapshot to no list, count or sender", async () => {
  const { token } = await client.run("createHandle", { named, settings: {} });
  await succeed(token, "a");
  await client.run("deleteHandle", { named });
  expect(await client.query("listHandles", { project: "p", states: [], labels: [], sort: "newest", limit: 9 })).toEqual(
    [],
  );
  expect((await client.query("countHandles", { project: "p" })).counts.succeeded).toBe(0);
  expect(await succeed(token, "b")).toMatchObject({ refusal: { code: "handle_gone" } });
});
