// What is stored for machines, and changes to fleets that take several transactions.
import { listIds, named, openFleet } from "./fleet.js";
import { countRows, origin } from "./support.js";

it("stores little more than 64 KiB of a machine's output, and few rows of short beats", async () => {
  const { database, beat, storedBytes } = await openFleet();
  await beat(Array(300).fill("long"), "x".repeat(5000));
  expect(await storedBytes()).toBeLessThanOrEqual(82 * 1024);
  const before = await countRows(database, "output");
  await beat(Array(3000).fill("short"), ".");
  expect((await countRows(database, "output")) - before).toBeLessThanOrEqual(2560);
});

it("deletes a good boot's output from the database, and all of it with a reset or the handle", async () => {
  const { time, database, client, token, beat, storedBytes } = await openFleet();
  await beat(listIds(450), "password");
  const signal = { status: "SUCCESS", id: "m1", fallbackIds: [], reason: null, dataJson: null, log: null, notes: [] };
  await client.run("ingestSignals", {
    arrivals: [{ ...origin, handleId: token.handleId, sender: token, reading: { signal } }],
  });
  time.nowMs += 600_000;
  await client.query("readHandle", named);
  while ((await client.run("deleteExpiredOutput")) > 0);
  expect(await storedBytes()).toBe(449 * 8);

  await client.run("resetHandle", { named, keepToken: true, generation: null });
  await client.query("readHandle", named);
  const countAll = () =>
    Promise.all(["machines", "output", "stopped_streams"].map((table) => countRows(database, table)));
  expect(await countAll()).toEqual([0, 0, 450]);

  await beat(["new"], "password");
  time.nowMs += 61_000;
  await client.run("deleteHandle", { named });
  while ((await client.run("purgeDeletedHandles")) > 0);
  expect(await countAll()).toEqual([0, 0, 0]);
});

it("times a large fleet out at the very loss that passes max_failures, and a start revives it", async () => {
  const { time, client, beat, glance } = await openFleet({ lostAfterSeconds: 30, maxFailures: 449 });
  const ids = listIds(700);
  const beganMs = time.nowMs;
  for (let at = 0; at < 700; at += 50, time.nowMs += 1000) await beat(ids.slice(at, at + 50));
  const outage = { id: "o", cause: "slow", fromMs: time.nowMs, toMs: time.nowMs + 100_000 };
  await client.run("saveUptime", { run: { id: "run", startedMs: 0 }, outages: [outage] });
  time.nowMs += 500_000;
  const { handle, reason, glance: after } = await glance();
  expect(handle).toMatchObject({ state: "timed_out", settledMs: beganMs + 8000 + 30_000 + 100_000 });
  expect(reason).toMatch(/447 more lost.*247 more booting$/);
  expect(after).toMatchObject({ machines: { lost: 700, booting: 0 }, straggler_count: 700 });

  await client.run("startHandle", { named });
  expect(await glance()).toMatchObject({
    handle: { state: "pending" },
    glance: { machines: { lost: 0, booting: 700 } },
  });
});

it("loses no machine in the first transaction after a pause, before the node has noticed it", async () => {
  const { time, client, beat, glance } = await openFleet({ lostAfterSeconds: 30 });
  await beat(["a"]);
  client.engine.setUptime({ run: { id: "run", startedMs: 0 }, outages: [], awakeMs: Date.now() - 40_000 });
  time.nowMs += 45_000;
  expect((await glance()).handle.state).toBe("pending");
});

it.each([
  ["stalls", false, 60],
  ["has stopped", true, 30],
])(
  "when another node %s, a silent machine gets time to fail over only if it needs it",
  async (_, isStopped, seconds) => {
    const { time, client, beat, glance } = await openFleet({ lostAfterSeconds: 30 });
    await beat(["a"]);
    await client.run("saveUptime", { run: { id: "other", startedMs: 0 }, outages: [], isStopped });
    client.engine.setUptime({ run: { id: "own", startedMs: 0 }, outages: [] });
    time.nowMs += seconds * 1000 - 1;
    expect((await glance()).handle.state).toBe("pending");
    time.nowMs += 1;
    expect((await glance()).handle.state).toBe("timed_out");
  },
);

it("loses no machine that keeps the slower pace which it was given", async () => {
  const { time, beat, glance } = await openFleet({ lostAfterSeconds: 30 });
  await beat(["a"], "", 8);
  time.nowMs += 239_000;
  expect((await glance()).handle.state).toBe("pending");
  time.nowMs += 1000;
  expect((await glance()).handle.state).toBe("timed_out");
});

it("forgets the machines of a large fleet that drop out of expect", async () => {
  const { database, client, beat, glance } = await openFleet({ count: null });
  await beat(listIds(500), "text");
  const expected = [...listIds(250).map((id) => id.toUpperCase()), "other"];
  await client.run("patchHandle", { named, changes: { expect: expected } });
  expect((await glance()).glance.machines).toMatchObject({ booting: 250, missing: 1 });
  expect(await Promise.all(["machines WHERE id LIKE 'M%'", "output"].map((from) => countRows(database, from)))).toEqual(
    [250, 250],
  );
});
