// What a read or a signal costs on a large handle, counted in statements and rows.
import { eventLimits } from "../../src/handles/events.js";
import { databaseKind } from "../support/database.js";
import { seeded } from "../support/random.js";
import { clientOn, countRows, openEngine, origin, sendSignals, watchStatements } from "./support.js";

const named = { project: "p", name: "big" };
const ids = Array.from({ length: 150 }, (_, index) => `m${index}`);
const everyHandle = { project: "p", states: [], labels: [], sort: "newest", limit: 9 };

it("names the first missing ids of a long expect in a list, without reading one of them", async () => {
  const { database, client } = await openEngine();
  const { token } = await client.run("createHandle", {
    named,
    settings: { expect: ids, maxFailures: 150, count: 140 },
  });
  const statements = [];
  const watched = clientOn(watchStatements(database, (text) => statements.push(text)));
  const { pick, chance } = seeded(1);
  for (let step = 0; step < 60; step++) {
    const { missing } = (await client.query("readHandle", named)).report;
    const [{ reason }] = await watched.query("listHandles", everyHandle);
    expect(reason).toContain(`; missing ${missing.slice(0, 5).join(", ")} and ${missing.length - 5} more`);
    const id = pick(chance(0.7) ? missing.slice(0, 8) : ids);
    if (chance(0.1)) await client.run("forgetId", { named, id: pick(ids.slice(0, 9)) });
    else if (chance(0.05)) await client.run("patchHandle", { named, changes: { expect: ids.toReversed() } });
    else
      await sendSignals(
        client,
        token,
        `id=${id.toUpperCase()}&status=${pick(["ok", "ok", "started"])}`,
        `id=${pick(ids)}&status=ok`,
      );
  }
  expect(statements.length).toBeGreaterThan(0);
  expect(statements.filter((text) => text.includes("FROM expected"))).toEqual([]);
});

it("takes on only a few large records in one batch of short signals, and keeps the order of the rest", async () => {
  const { client } = await openEngine();
  const { token } = await client.run("createHandle", { named, settings: { count: 99 } });
  const arrive = (id: string, dataJson: string | null) => ({
    ...origin,
    handleId: token.handleId,
    sender: token,
    reading: { signal: { status: "SUCCESS", id, fallbackIds: [], reason: null, dataJson, log: null, notes: [] } },
  });
  await client.run("ingestSignals", { arrivals: [..."abc"].map((id) => arrive(id, `"${"x".repeat(400_000)}"`)) });
  const receipts = await client.run("ingestSignals", { arrivals: [..."abcd"].map((id) => arrive(id, null)) });
  expect(receipts).toMatchObject([{ outcome: "duplicate" }, "delayed", "delayed", "delayed"]);
});

it("keeps the newest results of a timeline that has passed its limit", async () => {
  const { database, client } = await openEngine();
  const { token } = await client.run("createHandle", { named, settings: { count: 9999 } });
  const limit = eventLimits.result;
  eventLimits.result = 100;
  try {
    await sendSignals(client, token, ...Array(135).fill("status=ok"));
    await sendSignals(client, token, ...Array(5).fill("status=ok"));
  } finally {
    eventLimits.result = limit;
  }
  expect([await countRows(database, "events"), await countRows(database, "events WHERE seq > 41")]).toEqual([101, 100]);
});

if (databaseKind === "sqlite") {
  it.each([
    ["a handle's failures", "listSignals", { ref: named, range: { status: "FAILURE", limit: 2 } }, /signals_by_status/],
    ["two labels", "listHandles", { ...everyHandle, labels: ["a=b", "c=d"] }, /^(?!.*pk=\? AND rowid=\?).*labels/],
  ])("finds %s through an index", async (_, query, input, plan) => {
    const { database, client } = await openEngine();
    await client.run("createHandle", { named, settings: {} });
    const asked = [];
    const watched = watchStatements(
      database,
      (text, values) => /ORDER BY (id|pk)/.test(text) && asked.push([text, values]),
    );
    await clientOn(watched).query(query, input);
    const [[text, values]] = asked;
    const steps = await database.read((sql) => sql.query(`EXPLAIN QUERY PLAN ${text}`, values));
    expect(steps.map(({ detail }) => detail).join()).toMatch(plan);
  });
}
