// On PostgreSQL each read is a trip, made with the batch's handles locked. So trips are counted, not timed.
import { problem } from "../../src/problems/problem.js";
import { put } from "../store/support.js";
import { clientOn, openEngine, origin, watchStatements } from "./support.js";

const reading = { refusal: problem("token_missing", "There is none."), id: null };

async function store(listHandleIds: (liveId: string) => string[]) {
  const { database, client } = await openEngine();
  const live = await client.run("createHandle", { named: { project: "p", name: "live" }, settings: {} });
  await put(database, "deleted");

  let trips = 0;
  const arrivals = listHandleIds(live.id).map((handleId) => ({ ...origin, handleId, sender: "unverified", reading }));
  const receipts = await clientOn(watchStatements(database, () => trips++)).run("ingestSignals", { arrivals });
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
