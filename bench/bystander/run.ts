// The slowest bystander: how long a signal to another handle waits while the server does a piece of heavy work.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { cleanUp, defer, startNode } from "../cleanup.js";
import { createDatabase } from "../database.js";
import { attempt, requireEqual } from "../failures.js";
import { formatSpread, printMedian, median, printFailure, printRow } from "../figures.js";
import { options } from "../options.js";
import { sleepUntil } from "../scenarios/deadlines.js";
import { Waitcond, type Handle } from "../servers.js";
import type { Orders, Report } from "./sender.js";
import type { Done, HeavyWork } from "./work.js";

const RUNS = 3;
const HEAP_MIB = 512;
const WORK_LIMIT_SECONDS = 300;
/** This bounds each step that is not measured. */
const STEP_LIMIT_SECONDS = 180;
export const TARGET_MS = { sqlite: 100, postgres: 250 };
/** The bystanders begin so long before the work, and go on so long after it. */
const MARGIN_MS = 60;

interface Run {
  readonly waitsMs: number[];
  readonly peakMiB: number;
  /** These two are missing if the work did not end. */
  readonly workMs?: number;
  readonly timesMs?: Done["timesMs"];
  readonly failure?: string;
}

export async function startSender(orders: Orders) {
  const program = fileURLToPath(new URL("sender.js", import.meta.url));
  const { child } = startNode([program], { stdio: ["ignore", "inherit", "inherit", "ipc"] });
  async function ask(message: Orders | "stop"): Promise<Report> {
    child.send(message);
    return ((await once(child, "message")) as [Report])[0];
  }
  const warmUp = await ask(orders);
  requireEqual("What went wrong in the warm-up", warmUp.misses, []);
  return { warmUps: warmUp.timesMs.length, start: () => child.send("start"), stop: () => ask("stop") };
}

/** The peak is read again and again, since it can no longer be read once the server has died. */
function watchPeakMiB(server: Waitcond): () => number {
  let peakMiB = 0;
  const read = () => (peakMiB = server.readPeakMiB() || peakMiB);
  const timer = setInterval(read, 100);
  defer(() => clearInterval(timer));
  return read;
}

export async function checkBystanders(
  server: Waitcond,
  { name }: Handle,
  report: Report,
  warmUps: number,
): Promise<void> {
  const { timesMs, misses } = report;
  if (misses.length > 0) throw new Error(`${misses.length} bystanders were not counted. ${String(misses[0])}`);
  const query = `SELECT count(*) FROM signals JOIN handles ON pk = handle_pk WHERE name = '${name}'`;
  requireEqual("The bystanders in the database", (await server.queryNumber(query)) - warmUps, timesMs.length);
}

async function runOnce({ prepare, hasSignalListener }: HeavyWork, postgresUrl?: string): Promise<Run> {
  const server = await Waitcond.start(await createDatabase(postgresUrl), { heapMiB: HEAP_MIB, hasSignalListener });
  const target = await server.createOne({ name: "bystander", count: 100_000, timeout: "1d" });
  const preparing = await attempt(() => prepare(server), STEP_LIMIT_SECONDS);
  if (preparing.failure !== undefined) throw new Error(`While setting up: ${preparing.failure}`);
  const { dueMs, run } = preparing.result;
  const port = hasSignalListener ? Number(new URL(target.endpoint).port) : server.port;
  const sender = await startSender({ port, target });
  if (dueMs !== undefined) await sleepUntil(dueMs - MARGIN_MS);
  const readPeakMiB = watchPeakMiB(server);

  sender.start();
  const working = await attempt(async () => {
    await sleep(MARGIN_MS);
    const startMs = performance.now();
    const done = await run();
    const workMs = performance.now() - startMs;
    await done.aftermath?.();
    await sleep(MARGIN_MS);
    return { ...done, workMs };
  }, options.limitSeconds ?? WORK_LIMIT_SECONDS);
  // The server can still die while the last bystanders wait, and that must not lose their report.
  const stopping = sender.stop();
  const draining = await attempt(() => stopping, STEP_LIMIT_SECONDS);
  const report = await stopping;
  const figures = { waitsMs: report.timesMs, peakMiB: readPeakMiB() };
  if (working.failure !== undefined || draining.failure !== undefined)
    return { ...figures, failure: [working.failure, draining.failure].join(" ").trim() };

  const { check, workMs, timesMs } = working.result;
  const { failure } = await attempt(async () => {
    await checkBystanders(server, target, report, sender.warmUps);
    await check();
  }, STEP_LIMIT_SECONDS);
  return { ...figures, workMs, timesMs, failure };
}

function printRuns(work: string, runs: readonly Run[], targetMs: number): void {
  const describe = (pick: (run: Run) => number | undefined, unit: string) => {
    const values = runs.flatMap((run) => pick(run) ?? []);
    return values.length > 0 ? formatSpread(values, unit) : "no end";
  };
  const measured = [
    `${describe(({ waitsMs }) => waitsMs.length, " bystanders")}, median ${describe(({ waitsMs }) => median(waitsMs), " ms")}`,
    `work ${describe(({ workMs }) => workMs, " ms")}`,
    `peak ${describe(({ peakMiB }) => peakMiB, " MiB")}`,
  ].join("; ");
  const slowestMs = runs.map(({ waitsMs }) => Math.max(...waitsMs));
  const failure = runs.at(-1)?.failure;
  if (failure === undefined) printMedian(work, measured, slowestMs, " ms", { under: targetMs });
  else printFailure(work, `${failure} (${measured})`, formatSpread(slowestMs, " ms"));
  for (const request of Object.keys(runs[0]?.timesMs ?? {}))
    printRow(
      `… and the time of ${request}`,
      describe(({ timesMs }) => timesMs?.[request], " ms"),
      "",
      "",
    );
}

/** Each run has a new server and database. A run that fails is the last. */
export async function measureBystanders(work: HeavyWork, postgresUrl?: string): Promise<void> {
  const runs: Run[] = [];
  while (runs.length < (options.runs ?? RUNS) && runs.at(-1)?.failure === undefined) {
    runs.push(await runOnce(work, postgresUrl));
    await cleanUp();
  }
  if (postgresUrl === undefined) printRuns(`The slowest bystander: ${work.title}`, runs, TARGET_MS.sqlite);
  else printRuns(`PostgreSQL, the slowest bystander: ${work.title}`, runs, TARGET_MS.postgres);
}
