import { createHandle } from "../../src/engine/configure.js";
import { cancelHandle } from "../../src/engine/lifecycle.js";
import { recordAttempts, takeDue } from "../../src/store/tables/deliveries.js";
import { trimDeliveries } from "../../src/store/delivery-caps.js";
import { addSigningKey } from "../../src/store/signing-keys.js";
import { deleteWebhook, putWebhook } from "../../src/store/tables/webhooks.js";
import { openStore } from "../store/support.js";

const HOUR_MS = 3_600_000;
const key = { project: "default", name: "a" };

async function queueWithOne() {
  const clock = { nowMs: 0 };
  const database = await openStore(() => clock.nowMs);
  await addSigningKey(database, 1, { material: "00", secret_check: null });
  const { id } = await putWebhook(
    database,
    key,
    { url: "http://a/", socket_path: null, events: ["handle.cancelled"] },
    "whsec_",
  );
  await createHandle(database, key, {});
  await cancelHandle(database, key, null);
  const sizes = () =>
    database.read((sql) => sql.query("SELECT state, count(*) AS size FROM deliveries GROUP BY state ORDER BY state"));
  return { clock, database, sizes, take: () => takeDue(database, id, 10, 15_000) };
}

describe(`the queue`, () => {
  it("offers a delivery again once its taker has held it too long, and abandons it in the end", async () => {
    const { clock, database, sizes, take } = await queueWithOne();
    expect((await take()).deliveries).toHaveLength(1);
    expect(await take()).toBeUndefined();
    clock.nowMs += 15_000;
    for (let taken; (taken = await take()); clock.nowMs += 10 * HOUR_MS) {
      await recordAttempts(database, [{ delivery: taken.deliveries[0], error: "refused" }]);
    }
    expect(await sizes()).toEqual([{ state: "abandoned", size: 1 }]);
  });

  it("trims finished deliveries and those of a deleted webhook, but no pending one", async () => {
    const { database, sizes, take } = await queueWithOne();
    const [pending] = (await take()).deliveries;
    const done = Array.from({ length: 2500 }, (_, index) => ({
      ...pending,
      id: `msg_${index}`,
      position: index + 9,
      state: "delivered",
    }));
    await database.write((sql) => sql.insert("deliveries", done));
    while (await trimDeliveries(database));
    expect(await sizes()).toEqual([
      { state: "delivered", size: 1000 },
      { state: "pending", size: 1 },
    ]);
    await deleteWebhook(database, key);
    while (await trimDeliveries(database));
    expect(await sizes()).toEqual([]);
  });

  it("gives a delivery to just one of those who ask at once", async () => {
    const { database, take } = await queueWithOne();
    // With the connections made already, the takers really meet.
    await Promise.all(Array.from({ length: 5 }, () => database.check()));
    const taken = await Promise.all(Array.from({ length: 5 }, take));
    expect(taken.flatMap((each) => each?.deliveries ?? [])).toHaveLength(1);
  });
});
