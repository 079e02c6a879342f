// On PostgreSQL each read is a trip, made with the batch's handles locked. So trips are counted, not timed.
import { newSigningKey } from "../../src/auth/signing-key.js";
import { problem } from "../../src/problems/problem.js";
import { storeArrivals } from "../../src/engine/ingest.js";
import { createHandle } from "../../src/engine/configure.js";
import { lookAt } from "../../src/engine/reports.js";
import { addSigningKey } from "../../src/store/signing-keys.js";
import { put, sqliteAt, sqliteFile } from "./support.js";

const stranger = (handleId: string) => ({
  handleId,
  sender: "stranger",
  reading: { refusal: problem("token_missing", "There is none."), id: null },
  source: "192.0.2.1",
  userAgent: null,
  requestId: "r",
  excerpt: () => "",
});

async function store(handleIdsOf: (liveId: string) => string[]) {
  const database = sqliteAt(sqliteFile());
  const live = { project: "p", name: "live" };
  await addSigningKey(database, 1, newSigningKey(undefined));
  await createHandle(database, live, {});
  await put(database, "deleted");
  const liveId = await lookAt(database, live, async (_, { handle }) => handle.id);

  let trips = 0;
  const counting = (sql) =>
    new Proxy(sql, {
      get(_, name) {
        if (name === "find" || name === "query") trips++;
        return sql[name].bind(sql);
      },
    });
  const counted = { write: (work) => database.write((sql) => work(counting(sql))) };
  const receipts = await storeArrivals(counted, handleIdsOf(liveId).map(stranger));
  return { trips, names: receipts.map(({ handle }) => handle?.name) };
}

it("looks up a batch's unknown handles together, and still names the deleted one", async () => {
  const few = await store(() => ["unknown", "deleted"]);
  const many = await store(() => Array.from({ length: 500 }, (_, number) => `unknown-${number}`));
  expect(few.names).toEqual([undefined, "n"]);
  expect(few.trips).toBeGreaterThan(0);
  expect(many.trips).toBe(few.trips);
});

it("trims a handle's refusals once, however far a batch overfills them", async () => {
  const under = await store((id) => Array(100).fill(id));
  const over = await store((id) => Array(110).fill(id));
  const farOver = await store((id) => Array(1000).fill(id));
  expect(over.trips).toBeGreaterThan(under.trips);
  expect(farOver.trips).toBe(over.trips);
});
