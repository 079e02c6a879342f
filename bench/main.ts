// Runs the scenarios and prints a Markdown table. options.ts has the flags, and docs/performance.md the method.
import { availableParallelism, cpus } from "node:os";
import { cases } from "./bystander/cases.js";
import { measureBystanders } from "./bystander/run.js";
import { cleanUp } from "./cleanup.js";
import { attempt } from "./failures.js";
import { printFailure, printRow } from "./figures.js";
import { options, refuse } from "./options.js";
import { beatScenarios } from "./scenarios/beats.js";
import { dashboardScenarios } from "./scenarios/dashboard.js";
import { measureDeadlines } from "./scenarios/deadlines.js";
import { measureFleet } from "./scenarios/fleet.js";
import { measureFlood } from "./scenarios/flood.js";
import { measureCommand, measureMemory, measureSoak } from "./scenarios/footprint.js";
import { measureHeat } from "./scenarios/heat.js";
import { measureLatency } from "./scenarios/latency.js";
import { measureFullHandles, measureManyHandles } from "./scenarios/scale.js";
import { measureStorm } from "./scenarios/storm.js";
import { measurePostgresThroughput, measureThroughput } from "./scenarios/throughput.js";
import { measurePostgresWaiters, measureWaiters } from "./scenarios/waiters.js";
import { nameProfiles } from "./server-process.js";

const SCENARIO_LIMIT_SECONDS = 1800 + (options.seconds ?? 0);
const { postgres } = options;

type Scenarios = Record<string, () => Promise<void>>;

function listBystanders(group: string, postgresUrl?: string): Scenarios {
  const possible = Object.entries(cases).filter(([, work]) => postgresUrl !== undefined || !work.postgresOnly);
  return Object.fromEntries(
    possible.map(([name, work]) => [`${group}/${name}`, () => measureBystanders(work, postgresUrl)]),
  );
}

function listBeats(group: string, postgresUrl?: string): Scenarios {
  return Object.fromEntries(
    Object.entries(beatScenarios).map(([name, measure]) => [`${group}/${name}`, () => measure(postgresUrl)]),
  );
}

const scenarios: Scenarios = {
  ...{
    throughput: measureThroughput,
    latency: measureLatency,
    storm: measureStorm,
    waiters: measureWaiters,
    "full-handles": measureFullHandles,
    "many-handles": measureManyHandles,
    deadlines: measureDeadlines,
    flood: measureFlood,
    fleet: () => measureFleet(),
    memory: measureMemory,
    soak: measureSoak,
    command: measureCommand,
  },
  ...listBystanders("bystander"),
  ...listBeats("beats"),
  ...dashboardScenarios,
  ...(postgres && {
    "postgres-throughput": () => measurePostgresThroughput(postgres),
    "postgres-waiters": () => measurePostgresWaiters(postgres),
    "postgres-fleet": () => measureFleet(postgres),
    ...listBystanders("postgres-bystander", postgres),
    ...listBeats("postgres-beats", postgres),
  }),
  ...(options.heat && { heat: measureHeat }),
};

/** The name of a group, such as `bystander`, selects all that is in it. */
const selects = (given: string, name: string) => name === given || name.startsWith(`${given}/`);

const unknown = options.scenarios.filter((given) => !Object.keys(scenarios).some((name) => selects(given, name)));
if (unknown.length > 0)
  refuse(`Unknown: ${unknown.join(", ")}. With these flags there are: ${Object.keys(scenarios).join(", ")}.`);

// A request can fail before its scenario has come to await it, and is reported then.
process.on("unhandledRejection", () => undefined);
process.once("SIGINT", () => void cleanUp().finally(() => process.exit(130)));
console.log(
  `Node ${process.version} on ${availableParallelism()} cores of ${cpus()[0]?.model ?? "an unknown processor"}\n`,
);
printRow("Work", "Measured", "Figure", "Target");
printRow("---", "---", "---", "---");
for (const [name, run] of Object.entries(scenarios)) {
  if (options.scenarios.length > 0 && !options.scenarios.some((given) => selects(given, name))) continue;
  nameProfiles(name);
  const outcome = await attempt(run, SCENARIO_LIMIT_SECONDS);
  if (outcome.failure !== undefined) printFailure(name, outcome.failure);
  await cleanUp();
}
