// Memory, and how fast the command starts.
import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { printAgainstOtherBuild, startOtherBuild } from "../other-build.js";
import { formatSpread, interleave, printMedian, printRatio, median, printRow } from "../figures.js";
import { options } from "../options.js";
import { adminKey, Waitcond } from "../servers.js";
import { parkWaiters } from "./waiters.js";

const RUNS = options.runs ?? 3;
const SOAK_MINUTES = 5;

async function measureIdleMiB(server: Waitcond): Promise<number> {
  await sleep(3000);
  return server.readResidentMiB();
}

export async function measureMemory(): Promise<void> {
  const [idle, otherIdle, later, waiting] = [[] as number[], [] as number[], [] as number[], [] as number[]];
  while (idle.length < RUNS) {
    const other = await startOtherBuild();
    if (other !== undefined) otherIdle.push(await measureIdleMiB(other));
    await other?.stop();
    const server = await Waitcond.start();
    idle.push(await measureIdleMiB(server));
    // By now V8 has given back what it needed to load the code.
    await sleep(27_000);
    later.push(server.readResidentMiB());
    await parkWaiters(server);
    waiting.push(server.readResidentMiB());
    await server.stop();
  }
  printMedian("Resident memory, idle", "3 s after the start", idle, " MiB", { under: 110 });
  printAgainstOtherBuild("Resident memory, idle", idle, otherIdle, " MiB");
  printMedian("Resident memory, idle", "30 s after the start", later, " MiB", { under: 110 });
  printMedian("Resident memory with 10,000 waiters", "Once all are parked", waiting, " MiB", { most: 300 });
}

export async function measureSoak(): Promise<void> {
  const server = await Waitcond.start();
  const targets = await server.create(1000);
  const minutes = [];
  while (minutes.length < SOAK_MINUTES) {
    const samples: number[] = [];
    const sampling = setInterval(() => samples.push(server.readResidentMiB()), 1000);
    await server.load({ targets, senders: 64, keepAlive: false, seconds: 60 }).finally(() => clearInterval(sampling));
    minutes.push(Math.round(median(samples)));
  }
  printRow(
    "Resident memory under full load, minute by minute",
    `${minutes.join(", ")} MiB; ${formatSpread([await server.countSignals()])} signals`,
    "",
    "",
  );
}

export async function measureCommand(): Promise<void> {
  const server = await Waitcond.start();
  await server.create(1, { name: "web" });
  const env = { WAITCOND_URL: server.url, WAITCOND_API_KEY: adminKey };
  const timed =
    (...args: string[]) =>
    () => {
      const startMs = performance.now();
      execFileSync(process.execPath, args, { env });
      return Promise.resolve(performance.now() - startMs);
    };
  const times = await interleave(
    { node: timed("-e", "0"), "--help": timed(options.command, "--help"), show: timed(options.command, "show", "web") },
    31,
  );
  for (const name of ["--help", "show"] as const) {
    printRatio(`\`waitcond ${name}\``, times[name], " ms", { name: "`node -e 0`", values: times.node }, { most: 3 });
  }
}
