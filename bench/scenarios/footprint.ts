// Memory, and how fast the command starts.
import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { interleave, judge, printRow, median, ratios, formatSpread } from "../figures.js";
import { adminKey, bin, Waitcond } from "../servers.js";
import { parkWaiters } from "./waiters.js";

const RUNS = 3;
const SOAK_MINUTES = 5;

export async function measureMemory(): Promise<void> {
  const [idle, waiting] = [[] as number[], [] as number[]];
  while (idle.length < RUNS) {
    const server = await Waitcond.start();
    await sleep(3000);
    idle.push(server.readResidentMiB());
    await parkWaiters(server);
    waiting.push(server.readResidentMiB());
    await server.stop();
  }
  judge("Resident memory, idle", "3 s after the start", idle, " MiB", { most: 100 });
  judge("Resident memory with 10,000 waiters", "Once all are parked", waiting, " MiB", { most: 300 });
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
    { node: timed("-e", "0"), "--help": timed(bin, "--help"), show: timed(bin, "show", "web") },
    31,
  );
  for (const name of ["--help", "show"] as const) {
    judge(`\`waitcond ${name}\``, formatSpread(times[name], " ms"), ratios(times[name], times.node), " × `node -e 0`", {
      most: 3,
    });
  }
}
