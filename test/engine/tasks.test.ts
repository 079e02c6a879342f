// A change to a large handle takes many transactions, and is all or nothing to everyone who asks.
import { InProcessEngine } from "../../src/engine/runner.js";
import type { EngineClient } from "../../src/service/engine-client.js";
import type { Database } from "../../src/store/database.js";
import { clientOn, countRows, openEngine, sendSignals, toArrival } from "./support.js";

const SIZE = 700;
const named = { project: "p", name: "big" };
const ids = Array.from({ length: SIZE }, (_, index) => `m${index}`);

let database: Database, client: EngineClient, token, nowMs: number;
beforeEach(async () => {
  nowMs = Date.UTC(2030, 0);
  ({ database, client } = await openEngine(() => nowMs));
  ({ token } = await client.run("createHandle", { named, settings: { count: SIZE + 1, timeoutSeconds: 60 } }));
  await sendSignals(client, token, ...ids.map((id) => `status=SUCCESS&id=${id}&data=${id}`));
  nowMs += 1;
});

const read = async () => (await client.query("readHandle", named)).report;
const countLive = (table: string) => countRows(database, `${table} JOIN handles ON pk = handle_pk WHERE project = 'p'`);
const listEvents = async () =>
  (await client.query("listEvents", { ref: named, range: { afterSeq: SIZE + 1, beforeSeq: 1e9, limit: 1e6 } })).events;

const changes = {
  "a reset": ["resetHandle", { named, keepToken: true, generation: null }, { generation: 2, tally: { received: 0 } }],
  "a new expect": [
    "patchHandle",
    { named, changes: { count: 3, expect: ["M5", "x", "y"] } },
    { tally: { received: 1 } },
  ],
  "a forgotten id": ["forgetId", { named, id: "m5", keepToken: false }, { tally: { received: SIZE - 1 } }],
};

describe.each(Object.entries(changes))("%s", (_, [command, input, after]) => {
  it("leaves its rows to later steps, and holds back only its own handle's signals meanwhile", async () => {
    const other = await client.run("createHandle", { named: { project: "p", name: "other" }, settings: {} });
    expect((await client.run(command, input)).report).toBeUndefined();
    expect(await countLive("signals")).toBe(SIZE);

    const arrivals = await Promise.all([token, other.token].map((each) => toArrival(each, "status=SUCCESS&id=x")));
    expect(await client.run("ingestSignals", { arrivals })).toMatchObject(["delayed", { outcome: "counted" }]);
    expect(await sendSignals(client, token, "status=SUCCESS&id=x")).toMatchObject([
      { outcome: "counted", received: after.tally.received + 1 },
    ]);
  });

  it("is seen half done by no query and no command", async () => {
    const { id } = await client.run(command, input);
    const engine = new InProcessEngine(database);
    const list = { project: "p", states: [], labels: [], sort: "newest", limit: 9 };
    const replies = [
      await engine.query("readHandle", named),
      await engine.query("listHandles", list),
      await engine.query("listSignals", { ref: named, range: {} }),
      await engine.run("deleteHandle", { named }),
    ];
    expect(replies).toEqual(Array(4).fill({ value: { blockedBy: [id] } }));
  });

  it("is finished by another node, if the one that began it has gone", async () => {
    const { id } = await client.run(command, input);
    await client.run("advanceHandles", { ids: [id], wait: false });
    client = clientOn(database);
    expect(await client.query("findUnfinished")).toEqual([id]);
    expect((await read()).handle).toMatchObject(after);
    expect([await countLive("signals"), await client.query("findUnfinished")]).toEqual([after.tally.received, []]);
  });

  it("keeps every signal for a waiter who has yet to hear", async () => {
    const { id } = await client.run(command, input);
    const waits = [{ id: "m5", seenSeq: 1, isLast: false, data: "onSuccess" }];
    const { answers, views } = await client.query("readWaits", {
      ref: { ...named, id },
      waits,
      held: {},
      roomBytes: 1e9,
    });
    expect(answers).toMatchObject([{ signal: { id: "m5", status: "SUCCESS" } }]);
    expect(Object.keys(JSON.parse(Buffer.concat(views[0].data).toString())).sort()).toEqual(ids.toSorted());
  });
});

it("judges a change at the moment when it began, though its last step comes after the deadline", async () => {
  const beganMs = nowMs;
  await client.run("patchHandle", { named, changes: { count: 1, expect: ["m1"] } });
  nowMs += 3_600_000;
  expect((await read()).handle).toMatchObject({ state: "succeeded", settledMs: beganMs });
});

it("lets a failure outrank a success whose id differs only in case, however far apart they lie", async () => {
  await client.run("patchHandle", { named, changes: { maxFailures: 9 } });
  await sendSignals(client, token, "status=FAILURE&id=M99", "status=PROGRESS&id=M98");
  await client.run("patchHandle", { named, changes: { count: 1, expect: ["m99", "M98", "z"] } });
  const { records } = await client.query("listSignals", { ref: named, range: {} });
  expect(records.map(({ id, status }) => `${id} ${status}`)).toEqual(["M98 SUCCESS", "m99 FAILURE"]);
  expect((await read()).handle.tally).toMatchObject({ received: 1, failures: 1, inProgress: 0 });
});

it("tells once of each id that drops out of expect, and revokes its token", async () => {
  for (const id of ["m1", "m2", "unheard"]) await client.run("bindToken", { named, id });
  await client.run("patchHandle", { named, changes: { count: 2, expect: ["M1", "z"] } });
  const forgotten = (await listEvents()).flatMap(({ entry }) => (entry.type === "forgotten" ? entry.id : []));
  expect(forgotten.sort()).toEqual([...ids.filter((id) => id !== "m1"), "unheard"].sort());
  expect([(await read()).handle.tally.boundTokens, await countLive("tokens")]).toEqual([1, 2]);
});

it("makes every late result count when the handle is reopened", async () => {
  await client.run("cancelHandle", { named, reason: null });
  await sendSignals(client, token, "status=PROGRESS&id=a", ...ids.map((id) => `status=FAILURE&id=${id}`));
  expect(await countRows(database, "signals WHERE late = 1")).toBe(SIZE);
  nowMs += 60_000;
  await client.run("startHandle", { named });
  expect((await read()).handle).toMatchObject({ state: "failed", tally: { late: 0 } });
  expect(await countRows(database, "signals WHERE late = 1")).toBe(0);
});
