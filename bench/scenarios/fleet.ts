// What a handle's page costs on a large fleet, and what it does to signals meanwhile.
import { setTimeout as sleep } from "node:timers/promises";
import { createDatabase } from "../database.js";
import { formatSpread, printRow } from "../figures.js";
import { options } from "../options.js";
import { Waitcond, type Handle } from "../servers.js";
import { requireOk } from "../wire.js";

const STAGES = ["network", "packages", "app"];
const SENDERS = 128;
const SIGNAL_EVERY_MS = 20;
const PATHS = [
  "fleet?logs=true",
  "fleet/machines?offset=5000&limit=200",
  "fleet/machines?slow=true",
  "fleet/machines?search=wbe-77",
  "fleet/ids",
  "arrivals",
  "events?id=web-78&order=desc",
  "feed?include=handle",
];

function formatSignal({ endpoint, token }: Handle, query: string): string {
  return `POST ${new URL(endpoint).pathname}?${query} HTTP/1.1\r\nHost: bench\r\nX-Auth-Token: ${token}\r\nContent-Length: 0\r\n\r\n`;
}

/** Every machine goes through the stages. Then half succeed, one in a hundred fails, and the rest stay. */
async function boot(server: Waitcond, handle: Handle, machines: number): Promise<void> {
  const wires = Array.from({ length: SENDERS }, () => server.connect());
  async function sendFrom(first: number, step: number, fields: string): Promise<void> {
    let next = first;
    await Promise.all(
      wires.map(async (wire) => {
        while (next < machines) requireOk(await wire.ask(formatSignal(handle, `id=web-${(next += step)}&${fields}`)));
      }),
    );
  }
  for (const stage of STAGES) await sendFrom(0, 1, `status=PROGRESS&reason=${stage}`);
  await sendFrom(0, 2, "status=SUCCESS");
  await sendFrom(-99, 100, "status=FAILURE&reason=no+route");
}

export async function measureFleet(postgresUrl?: string): Promise<void> {
  const machines = options.machines ?? 10_000;
  const server = await Waitcond.start(await createDatabase(postgresUrl));
  const handle = await server.createOne({ count: 100_000, max_failures: 10_000, timeout: "1d" });
  await boot(server, handle, machines);

  async function time(request: string): Promise<number> {
    const wire = server.connect();
    const startMs = performance.now();
    requireOk(await wire.ask(request, true));
    wire.close();
    return performance.now() - startMs;
  }
  let sent = 0;
  /** Gives the waits of the signals that change the same handle until `work` is done. */
  async function signalDuring(work: () => Promise<unknown>): Promise<number[]> {
    const sending = [];
    const done = work().then(() => true);
    do sending.push(time(formatSignal(handle, `id=web-${2 * sent++ + 1}&status=PROGRESS&reason=checks`)));
    while (!(await Promise.race([done, sleep(SIGNAL_EVERY_MS, false)])));
    return Promise.all(sending);
  }
  async function measure(work: string, path: string, rounds: number): Promise<void> {
    const timesMs: number[] = [];
    const signalsMs = await signalDuring(async () => {
      while (timesMs.length < rounds) {
        timesMs.push(await time(server.formatRequest("GET", `/v1/handles/${handle.name}/${path}`)));
        await sleep(5 * SIGNAL_EVERY_MS);
      }
    });
    printRow(work, `Signals meanwhile: ${formatSpread(signalsMs, " ms")}`, formatSpread(timesMs, " ms"), "");
  }

  printRow("Signals with no page open", "", formatSpread(await signalDuring(() => sleep(2000)), " ms"), "");
  await measure(`The first \`fleet\` of ${machines.toLocaleString("en")} machines`, "fleet", 1);
  for (const path of PATHS) await measure(`\`${path}\``, path, options.rounds ?? 11);
}
