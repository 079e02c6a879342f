// Heavy work that comes from many clients at once.
import { setTimeout as sleep } from "node:timers/promises";
import { requireEqual } from "../failures.js";
import { makeFreshId } from "../load.js";
import type { Waitcond } from "../servers.js";
import { getAtOnce, parseAlike, type HeavyWork, type Page } from "./work.js";

const WAITERS = 5000;
const EXPECTED = 10_000;
const READERS = 20;
/** So many signals of this size come within 0.1% of the 64 MiB that a handle can hold. */
const DATA = { signals: 64, text: "d".repeat(1_048_000) };
const LOGS = { signals: 1000, text: "l".repeat(16_000) };
const IDLE_CLIENTS = 30;
const IDLE_MS = 5000;

/** Gives a new handle these signals, and restarts the server so that taking them is no part of its peak memory. */
async function fillHandle(server: Waitcond, name: string, signals: number, fields: object): Promise<void> {
  await server.createOne({ name, count: signals, timeout: "1d" });
  for (let sent = 0; sent < signals; sent++) await server.signal(name, { id: makeFreshId(), ...fields });
  await server.seed((database) => database.write([]));
}

export const waiters: HeavyWork = {
  title: "5,000 waiters are woken on a handle that expects 10,000 ids",
  async prepare(server) {
    const expect = Array.from({ length: EXPECTED }, makeFreshId);
    await server.createOne({ name: "fleet", expect, timeout: "1d" });
    const paths = expect.slice(0, WAITERS).map((id) => `/v1/handles/fleet/wait?id=${id}&timeout=3600`);
    const answering = getAtOnce(server, paths);
    await Promise.race([
      server.waitUntil(async () => (await server.countWaiters()) === WAITERS, 200),
      answering.then(() => Promise.reject(new Error("The waiters were answered before the failure."))),
    ]);
    return {
      async run() {
        await server.signal("fleet", { id: expect.at(-1), status: "FAILURE" });
        const replies = await answering;
        return {
          check() {
            const { state, missing } = parseAlike(replies) as { state: string; missing: string[] };
            requireEqual("The state that the waiters heard", state, "failed");
            requireEqual("The ids that they heard to be missing", missing, expect.slice(0, -1));
          },
        };
      },
    };
  },
};

export const dataReaders: HeavyWork = {
  title: "20 readers of a handle with 64 MiB of data",
  async prepare(server) {
    await fillHandle(server, "data", DATA.signals, { data: DATA.text });
    return {
      async run() {
        const replies = await getAtOnce(server, Array<string>(READERS).fill("/v1/handles/data/data"));
        return {
          check() {
            const whole = Object.values(parseAlike(replies) as object).filter((data) => data === DATA.text);
            requireEqual("The ids whose data came whole", whole.length, DATA.signals);
          },
        };
      },
    };
  },
};

export const idleReaders: HeavyWork = {
  title: "30 clients ask for 1,000 signals with 16 KB logs, and do not read",
  async prepare(server) {
    await fillHandle(server, "logs", LOGS.signals, { log: LOGS.text });
    return {
      async run() {
        const request = server.formatRequest("GET", `/v1/handles/logs/signals?limit=${LOGS.signals}`);
        const wires = Array.from({ length: IDLE_CLIENTS }, () => server.connect().pause());
        const answering = Promise.all(wires.map((wire) => wire.ask(request)));
        await sleep(IDLE_MS);
        return {
          // Reading at last shows that the server took the requests. To bound its memory, it may refuse some.
          async check() {
            for (const wire of wires) wire.resume();
            const served = (await answering).filter(({ status }) => status !== 503);
            const { items } = parseAlike(served) as Page<{ log: string }>;
            requireEqual("The logs that came whole", items.filter(({ log }) => log === LOGS.text).length, LOGS.signals);
          },
        };
      },
    };
  },
};
