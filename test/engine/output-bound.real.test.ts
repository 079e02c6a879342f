import { listIds, named, openFleet } from "./fleet.js";

it("shares 64 MiB among a handle's machines, and keeps the last words of one that fell silent", async () => {
  const { client, beat, storedBytes } = await openFleet();
  await beat(["hung"], `${"x".repeat(65_000)}Waiting for cache lock`);
  await beat(listIds(1500), "y".repeat(65_536));
  for (let round = 0; round < 30; round++) await beat(["m0"]);
  expect(await storedBytes()).toBeGreaterThan(64 * 2 ** 20);
  expect(await storedBytes()).toBeLessThan(83 * 2 ** 20);
  const { log } = await client.query("readMachineLog", { ref: named, id: "hung", after: 0 });
  expect(log.text).toMatch(/x{40000}Waiting for cache lock$/);
});
