// The preview of a change of settings, held against the change itself.
import { seeded } from "../support/random.js";
import { useServer } from "../support/server.js";

const server = useServer();
const path = ({ name }, below = "") => `/v1/handles/${name}${below}`;
const preview = (handle, changes: object) => server.ok("POST", path(handle, "/preview"), changes);

it("tells who would be forgotten and that the handle would reopen, and changes nothing", async () => {
  const handle = await server.create({ count: 2 });
  for (const id of ["a", "b"]) await server.signal(handle, { status: "SUCCESS", id });
  await server.ok("PUT", path(handle, "/tokens/bound"));
  const events = await server.read(handle, "/events");
  expect(await preview(handle, { expect: ["A", "c"] })).toEqual({
    settings: ["expect"],
    previous_state: "succeeded",
    state: "pending",
    count: 2,
    received: 1,
    forgotten: ["b", "bound"],
    forgotten_count: 2,
  });
  expect(await server.read(handle, "/events")).toEqual(events);
  expect(await server.read(handle)).toMatchObject({ state: "succeeded", expect: null, received: 2 });
});

it("tells that a shorter lost_after would end the wait", async () => {
  const handle = await server.create({ expect: ["a", "b"] });
  await server.beat(handle, "id=a&stream=s");
  await server.clock.advance(45);
  expect(await preview(handle, { lost_after: 50 })).toMatchObject({ state: "pending" });
  expect(await preview(handle, { lost_after: 30 })).toMatchObject({ state: "timed_out" });
  expect(await preview(handle, { lost_after: 30, expect: ["b"] })).toMatchObject({ state: "pending" });
});

it("refuses what the change would refuse", async () => {
  const handle = await server.create({ expect: ["a"] });
  for (const changes of [{ count: 2 }, { timeout: "never" }, { name: "other" }]) {
    const { status, body } = await server.api("POST", path(handle, "/preview"), changes);
    expect([status, body.detail]).toEqual([400, (await server.api("PATCH", path(handle), changes)).body.detail]);
  }
  expect((await server.api("POST", path({ name: "none" }, "/preview"), {})).status).toBe(404);
});

it("names the first 100 of many, and joins spellings that lie on different pages", async () => {
  const handle = await server.create({ count: 2000, max_failures: 1 });
  const ids = Array.from({ length: 700 }, (_, n) => `m${String(n).padStart(3, "0")}`);
  for (let at = 0; at < ids.length; at += 50)
    await Promise.all(ids.slice(at, at + 50).map((id) => server.signal(handle, { status: "SUCCESS", id })));
  await server.signal(handle, { status: "FAILURE", id: "M699" });
  const changes = { expect: ["m698", "m699"], count: 1 };
  const foreseen = await preview(handle, changes);
  expect(foreseen).toMatchObject({ state: "succeeded", received: 1, forgotten: ids.slice(0, 100) });
  expect(foreseen.forgotten_count).toBe(698);
  expect(await server.ok("PATCH", path(handle), changes)).toMatchObject({ state: "succeeded", received: 1 });
});

it("foresees what random changes then do", async () => {
  const { pick, chance } = seeded(Number(process.env.SEED ?? 1));
  const ids = ["a", "A", "b", "c", "d"];
  const someIds = () => [pick(["a", "A"]), ...ids.slice(2).filter(() => chance(0.5))];
  const choices = {
    count: () => pick([null, 1, 2, 3]),
    expect: () => (chance(0.3) ? null : someIds().slice(chance(0.3) ? -1 : 0)),
    max_failures: () => pick([0, 1, 2]),
    lost_after: () => pick([null, 30, 600]),
    start: () => pick(["now", "now", "manual"]),
  };
  const draw = () => Object.fromEntries(Object.entries(choices).flatMap(([k, v]) => (chance(0.4) ? [[k, v()]] : [])));
  const turns = new Set<string>();
  for (let round = 0; round < 60; round++) {
    const handle = await server.create({ count: pick([2, 3]), max_failures: pick([1, 2]), timeout: "1h" });
    for (let step = 0; step < 4; step++) {
      for (const id of ids.filter(() => chance(0.3))) {
        if (chance(0.4)) await server.beat(handle, `id=${id}&stream=${step}`);
        else await server.signal(handle, { id, status: pick(["SUCCESS", "SUCCESS", "FAILURE", "PROGRESS"]) });
      }
      if (chance(0.3)) await server.clock.advance(pick([45, 90]));
      const changes = draw();
      const { body: foreseen, status } = await server.api("POST", path(handle, "/preview"), changes);
      const { items: earlier } = await server.read(handle, "/events?limit=500");
      const done = await server.api("PATCH", path(handle), changes);
      expect(status).toBe(done.status);
      if (status !== 200) continue;
      const events = (await server.read(handle, "/events?limit=500")).items.slice(earlier.length);
      const forgotten = [...new Set(events.filter(({ type }) => type === "forgotten").map(({ id }) => id))].sort();
      const { state, count, received } = done.body;
      expect({ round, changes, ...foreseen }).toMatchObject({ round, changes, state, count, received, forgotten });
      turns.add(`${foreseen.previous_state} to ${state}`);
    }
  }
  const ends = ["succeeded", "failed", "timed_out"].map((state) => `pending to ${state}`);
  expect([...turns]).toEqual(expect.arrayContaining([...ends, "succeeded to pending"]));
});
