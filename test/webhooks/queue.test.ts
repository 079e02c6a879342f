import { openEngine } from "../engine/support.js";

const HOUR_MS = 3_600_000;
const key = { project: "default", name: "a" };

async function queueWithOne() {
  const clock = { nowMs: 0 };
  const { database, client } = await openEngine(() => clock.nowMs);
  const target = { url: "http://a/", socket_path: null, events: ["handle.cancelled"] };
  const { id } = await client.run("putWebhook", { key, target, secret: "whsec_" });
  await client.run("createHandle", { named: key, settings: {} });
  await client.run("cancelHandle", { named: key, reason: null });
  const sizes = () =>
    database.read((sql) => sql.query("SELECT state, count(*) AS size FROM deliveries GROUP BY state ORDER BY state"));
  const take = (sending: string[] = []) =>
    client.run("takeDeliveries", { webhookId: id, limit: 10, sending, leaseMs: 15_000 });
  async function trim() {
    for (let ids; (ids = await client.query("findSurplusDeliveries")).length > 0;)
      await client.run("deleteDeliveries", { ids });
  }
  return { clock, database, client, sizes, take, trim };
}

describe(`the queue`, () => {
  it("offers a delivery again once its taker has held it too long, and abandons it in the end", async () => {
    const { clock, client, sizes, take } = await queueWithOne();
    const { deliveries } = await take();
    expect(deliveries).toHaveLength(1);
    expect(await take()).toBeUndefined();
    clock.nowMs += 15_000;
    expect(await take([deliveries[0].id])).toBeUndefined();
    for (let taken; (taken = await take()); clock.nowMs += 12 * HOUR_MS) {
      await client.run("recordAttempts", {
        webhookId: taken.webhook.id,
        attempts: [{ ...taken.deliveries[0], error: "refused" }],
      });
    }
    expect(await sizes()).toEqual([{ state: "abandoned", size: 1 }]);
  });

  it("offers nothing during a pause, then one delivery at a time, and then all again", async () => {
    const { clock, database, client, take } = await queueWithOne();
    const { webhook, deliveries } = await take();
    const record = (delivery, attempt) =>
      client.run("recordAttempts", { webhookId: webhook.id, attempts: [{ ...delivery, ...attempt }] });
    const more = Array.from({ length: 5 }, (_, index) => ({
      ...deliveries[0],
      id: `msg_${index}`,
      next_attempt_ms: 0,
    }));
    await database.write((sql) => sql.insert("deliveries", more));
    await record(deliveries[0], { error: "429", overloaded: true });
    expect(await client.query("listDueWebhookIds")).toEqual([]);
    expect(await take()).toBeUndefined();

    clock.nowMs += 1200;
    const trial = (await take()).deliveries;
    expect(trial).toHaveLength(1);
    await record(trial[0], { error: null });
    clock.nowMs += 10_000;
    expect((await take()).deliveries).toHaveLength(5);
  });

  it("trims finished deliveries and those of a deleted webhook, but no pending one", async () => {
    const { database, client, sizes, take, trim } = await queueWithOne();
    const [pending] = (await take()).deliveries;
    const done = Array.from({ length: 2500 }, (_, index) => ({
      ...pending,
      id: `msg_${index}`,
      position: index + 9,
      state: "delivered",
    }));
    await database.write((sql) => sql.insert("deliveries", done));
    await trim();
    expect(await sizes()).toEqual([
      { state: "delivered", size: 1000 },
      { state: "pending", size: 1 },
    ]);
    await client.run("deleteWebhook", key);
    await trim();
    expect(await sizes()).toEqual([]);
  });

  it("gives a delivery to just one of those who ask at once", async () => {
    const { database, take } = await queueWithOne();
    // With the connections made already, the takers really meet.
    await Promise.all(Array.from({ length: 5 }, () => database.write((sql) => sql.now())));
    const taken = await Promise.all(Array.from({ length: 5 }, () => take()));
    expect(taken.flatMap((each) => each?.deliveries ?? [])).toHaveLength(1);
  });
});
