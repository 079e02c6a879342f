// Whether a signal costs more as things grow. The cost is the time per signal at 64 at a time, a new connection each.
import { interleave, printRatio, median } from "../figures.js";
import { makeFreshId } from "../load.js";
import { copyHandles } from "../seed.js";
import { Waitcond, type Handle } from "../servers.js";
import { requireOk } from "../wire.js";

const LOAD = { senders: 64, keepAlive: false, seconds: 60 };

async function measureMicroseconds(
  server: Waitcond,
  targets: Handle[],
  signals: number,
  makeId?: (number: number) => string,
): Promise<number> {
  return 1e6 / (await server.load({ ...LOAD, targets, signals, makeId })).perSecond;
}

async function compare(
  work: string,
  unit: string,
  large: () => Promise<number>,
  small: () => Promise<number>,
): Promise<void> {
  const costs = await interleave({ large, small });
  printRatio(work, costs.large, unit, { name: "the smaller case", values: costs.small }, { most: 1.3 });
}

export async function measureFullHandles(): Promise<void> {
  const server = await Waitcond.start();
  const after = (received: number) => async () => {
    const targets = await server.create(1);
    await server.load({ ...LOAD, keepAlive: true, targets, signals: received });
    return measureMicroseconds(server, targets, 4000);
  };
  await compare("A signal at 90,000 received, against 1,000", " µs", after(90_000), after(1000));

  const ids = Array.from({ length: 10_000 }, makeFreshId);
  const expecting = (settings: object) => async () =>
    measureMicroseconds(server, await server.create(1, settings), ids.length, (number) => ids[number] ?? "");
  await compare(
    "A signal with 10,000 expected ids, against none",
    " µs",
    expecting({ expect: ids }),
    expecting({ count: ids.length }),
  );
}

/** A tenth of the handles are pending, and the rest have succeeded. The load goes to 500 new ones. */
async function startFilled(handles: number): Promise<{ server: Waitcond; targets: Handle[] }> {
  const server = await Waitcond.start();
  await server.create(1, { name: "pending", timeout: "1d" });
  await measureMicroseconds(server, await server.create(1, { name: "done" }), 1);
  await server.seed(async (database) => {
    await copyHandles(database, ["pending"], handles / 10);
    await copyHandles(database, ["done"], handles - handles / 10 - 502);
  });
  return { server, targets: await server.create(500) };
}

async function timeFirstPage(server: Waitcond, query: string): Promise<number> {
  const wire = server.connect();
  const timesMs = [];
  while (timesMs.length < 200) {
    const startMs = performance.now();
    requireOk(await wire.ask(server.formatRequest("GET", `/v1/handles?${query}`)));
    timesMs.push(performance.now() - startMs);
  }
  wire.close();
  return median(timesMs);
}

export async function measureManyHandles(): Promise<void> {
  const [large, small] = [await startFilled(1_000_000), await startFilled(1000)];
  const signalling =
    ({ server, targets }: typeof large) =>
    () =>
      measureMicroseconds(server, targets, 10_000);
  await compare("A signal at 1,000,000 stored handles, against 1,000", " µs", signalling(large), signalling(small));
  for (const [order, query] of [
    ["newest", "state=pending"],
    ["most urgent", "sort=deadline"],
  ] as const) {
    await compare(
      `The 100 ${order} pending handles, likewise`,
      " ms",
      () => timeFirstPage(large.server, query),
      () => timeFirstPage(small.server, query),
    );
  }
}
