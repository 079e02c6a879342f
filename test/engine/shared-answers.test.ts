// What many waiters have in common is read and built once.
import { AnswerMemory } from "../../src/service/limits/answer-memory.js";
import { SharedReads } from "../../src/service/limits/shared-reads.js";
import { WaitReader } from "../../src/service/waiting/wait-reader.js";
import { clientOn, openEngine, sendSignals, watchStatements } from "./support.js";

const named = { project: "p", name: "fleet" };
const ids = Array.from({ length: 1200 }, (_, index) => `m${index}`);

async function openFleet() {
  const { database, client } = await openEngine();
  const { token } = await client.run("createHandle", { named, settings: { expect: ids } });
  const statements: string[] = [];
  const watched = clientOn(watchStatements(database, (text) => statements.push(text)));
  const memory = new AnswerMemory(2 ** 28);
  const reader = new WaitReader(watched, new SharedReads(watched.pacer), memory);
  const leases = [];
  return {
    memory,
    signal: (...queries: string[]) => sendSignals(client, token, ...queries),
    read: (wait: object) => reader.read(named, { isLast: false, ...wait }, leases[leases.push(memory.lease()) - 1]),
    release: () => leases.splice(0).forEach((lease) => lease.release()),
    count: (pattern: RegExp) => statements.filter((text) => pattern.test(text)).length,
  };
}

const parse = ({ content }) => JSON.parse(Buffer.concat(content).toString());

it("answers 1,200 waits on a failed fleet with a few queries and one copy of its lists, and frees that", async () => {
  const { memory, signal, read, release, count } = await openFleet();
  await signal("id=m7&status=FAILURE");
  const results = (await Promise.all(ids.map((id) => read({ id, data: "never" })))).map(({ result }) => result);
  expect(results.flatMap((result) => result.signal?.id ?? [])).toEqual(["m7"]);
  expect(new Set(results.map(({ missing }) => missing)).size).toBe(1);
  expect(parse(results[0].missing)).toEqual(ids.filter((id) => id !== "m7"));
  expect([count(/^SELECT id FROM expected/), count(/^handles$/)]).toEqual([1, 4]);
  expect(memory.heldBytes).toBeGreaterThan(0);
  release();
  expect(memory.heldBytes).toBe(0);
});

it("builds the data once for all who ask, anew after a change, and never for those who may not see it", async () => {
  const { signal, read, count } = await openFleet();
  await signal("id=m1&status=ok&data=one");
  expect((await read({ id: "m1", data: "never" })).result.data).toBeUndefined();
  expect(count(/AS data/)).toBe(0);
  const readings = await Promise.all(Array.from({ length: 20 }, () => read({ id: "m1", data: "onSuccess" })));
  expect([count(/AS data/), parse(readings[19].result.data)]).toEqual([1, { m1: "one" }]);
  expect((await read({ id: "m1", data: "never" })).result.data).toBeUndefined();
  await signal("id=m1&status=ok&data=two");
  expect(parse((await read({ id: "m1", data: "onSuccess" })).result.data)).toEqual({ m1: "two" });
});

it("gives each waiter its own result, when together they are too large for one query", async () => {
  const { signal, read } = await openFleet();
  const some = ids.slice(0, 100);
  await signal(...some.map((id) => `id=${id}&status=ok&log=${"x".repeat(16_000)}`));
  const readings = await Promise.all(some.map((id) => read({ id, data: "never" })));
  expect(readings.map(({ result }) => result.signal.id)).toEqual(some);
});
