// How soon a waiter hears of the deciding signal while 10,000 others are waiting.
import { setTimeout as sleep } from "node:timers/promises";
import { createDatabase } from "../database.js";
import { interleave, printRatio, median } from "../figures.js";
import { Waitcond, type Handle } from "../servers.js";
import { requireOk, prepareSignals, Wire } from "../wire.js";

const PARKED = 10_000;
const TRIALS = 100;
const PARKING_MS = 10;

function waitOn(server: Waitcond, { name }: Handle) {
  const wire = server.connect();
  return { wire, reply: wire.ask(server.formatRequest("GET", `/v1/handles/${name}/wait?timeout=3600`)) };
}

/** Each waits on a handle of its own. */
export async function parkWaiters(server: Waitcond): Promise<void> {
  const waits = (await server.create(PARKED)).map((handle) => waitOn(server, handle));
  const ended = Promise.race(waits.map(({ reply }) => reply)).then(({ body }) =>
    Promise.reject(new Error(`A waiter was answered: ${body}`)),
  );
  while ((await Promise.race([server.countWaiters(), ended])) < PARKED) await sleep(200);
}

/** From sending the deciding signal: how long until it is answered, and how long until the waiter is. */
async function runTrial(
  waitAt: Waitcond,
  signalAt: Waitcond,
  handle: Handle,
): Promise<{ signalMs: number; heardMs: number }> {
  const { wire, reply } = waitOn(waitAt, handle);
  await sleep(PARKING_MS);
  const request = prepareSignals(handle, true)("vm");
  const startMs = performance.now();
  const since = () => performance.now() - startMs;
  const [signalMs, heardMs] = await Promise.all([
    new Wire(signalAt.port).ask(request).then(requireOk).then(since),
    reply.then(since),
  ]);
  if (!(await reply).body.includes('"state":"succeeded"')) throw new Error("The waiter did not hear of the success.");
  wire.close();
  return { signalMs, heardMs };
}

async function measureHearing(work: string, waitAt: Waitcond, signalAt: Waitcond, most: number): Promise<void> {
  await parkWaiters(waitAt);
  const signals: number[] = [];
  const { heard } = await interleave({
    async heard() {
      const trials = [];
      for (const handle of await signalAt.create(TRIALS, {})) trials.push(await runTrial(waitAt, signalAt, handle));
      signals.push(median(trials.map(({ signalMs }) => signalMs)));
      return median(trials.map(({ heardMs }) => heardMs));
    },
  });
  printRatio(work, heard, " ms", { name: "the signal's round trip", values: signals.slice(-heard.length) }, { most });
}

export async function measureWaiters(): Promise<void> {
  const server = await Waitcond.start();
  await measureHearing("A waiter hears, with 10,000 others parked", server, server, 1.5);
}

export async function measurePostgresWaiters(serverUrl: string): Promise<void> {
  const database = await createDatabase(serverUrl);
  await measureHearing(
    "PostgreSQL: a waiter hears from another node, with 10,000 others parked",
    await Waitcond.start(database),
    await Waitcond.start(database),
    3,
  );
}
