import { setTimeout as sleep } from "node:timers/promises";
import { afterwards } from "../cleanup.js";
import { interleaved, judged, median, ratios, spread } from "../figures.js";
import { adminKey, freshPostgres, Waitcond, type Handle } from "../servers.js";
import { accepted, signalsTo, Wire } from "../wire.js";

const PARKED = 10_000;
const TRIALS = 100;
const PARKING_MS = 10;

function waitOn(server: Waitcond, { name }: Handle) {
  const wire = new Wire(server.port);
  return {
    wire,
    reply: wire.ask(
      `GET /v1/handles/${name}/wait?timeout=3600 HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer ${adminKey}\r\n\r\n`,
    ),
  };
}

/** Each waits on a handle of its own. */
export async function parkWaiters(server: Waitcond): Promise<void> {
  const parked = async () => Number(/^waitcond_waiters\S* (\d+)/m.exec(await server.text("GET", "/metrics"))?.[1]);
  const waits = (await server.create(PARKED)).map((handle) => waitOn(server, handle));
  afterwards(() => waits.forEach(({ wire }) => wire.close()));
  const ended = Promise.race(waits.map(({ reply }) => reply)).then(({ body }) =>
    Promise.reject(new Error(`A waiter was answered: ${body}`)),
  );
  while ((await Promise.race([parked(), ended])) < PARKED) await sleep(200);
}

/** From sending the deciding signal: how long until it is answered, and how long until the waiter is. */
async function trial(
  waitAt: Waitcond,
  signalAt: Waitcond,
  handle: Handle,
): Promise<{ signalMs: number; heardMs: number }> {
  const { wire, reply } = waitOn(waitAt, handle);
  await sleep(PARKING_MS);
  const request = signalsTo(handle, true)("vm");
  const startMs = performance.now();
  const since = () => performance.now() - startMs;
  const [signalMs, heardMs] = await Promise.all([
    new Wire(signalAt.port).ask(request).then(accepted).then(since),
    reply.then(since),
  ]);
  if (!(await reply).body.includes('"state":"succeeded"')) throw new Error("The waiter did not hear of the success.");
  wire.close();
  return { signalMs, heardMs };
}

async function hearing(work: string, waitAt: Waitcond, signalAt: Waitcond, most: number): Promise<void> {
  await parkWaiters(waitAt);
  const signals: number[] = [];
  const { heard } = await interleaved({
    async heard() {
      const trials = [];
      for (const handle of await signalAt.create(TRIALS, {})) trials.push(await trial(waitAt, signalAt, handle));
      signals.push(median(trials.map(({ signalMs }) => signalMs)));
      return median(trials.map(({ heardMs }) => heardMs));
    },
  });
  judged(work, spread(heard, " ms"), ratios(heard, signals.slice(-heard.length)), " × the signal's round trip", {
    most,
  });
}

export async function waiters(): Promise<void> {
  const server = await Waitcond.start();
  await hearing("A waiter hears, with 10,000 others parked", server, server, 1.5);
}

export async function postgresWaiters(serverUrl: string): Promise<void> {
  const url = await freshPostgres(serverUrl);
  await hearing(
    "PostgreSQL: a waiter hears from another node, with 10,000 others parked",
    await Waitcond.start(url),
    await Waitcond.start(url),
    3,
  );
}
