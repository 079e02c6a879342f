// npm run bench -- [SCENARIO...] [--postgres URL] [--heat]. Prints a Markdown table; docs/performance.md has the method.
import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";
import { cleanUp } from "./cleanup.js";
import { printRow } from "./figures.js";
import { measureDeadlines } from "./scenarios/deadlines.js";
import { measureFlood } from "./scenarios/flood.js";
import { measureCommand, measureMemory, measureSoak } from "./scenarios/footprint.js";
import { measureHeat } from "./scenarios/heat.js";
import { measureLatency } from "./scenarios/latency.js";
import { measureFullHandles, measureManyHandles } from "./scenarios/scale.js";
import { measureStorm } from "./scenarios/storm.js";
import { measurePostgresThroughput, measureThroughput } from "./scenarios/throughput.js";
import { measurePostgresWaiters, measureWaiters } from "./scenarios/waiters.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { postgres: { type: "string" }, heat: { type: "boolean" } },
});
const { postgres } = values;

const scenarios: Record<string, () => Promise<void>> = {
  ...{
    throughput: measureThroughput,
    latency: measureLatency,
    storm: measureStorm,
    waiters: measureWaiters,
    "full-handles": measureFullHandles,
    "many-handles": measureManyHandles,
    deadlines: measureDeadlines,
    flood: measureFlood,
    memory: measureMemory,
    soak: measureSoak,
    command: measureCommand,
  },
  ...(postgres && {
    "postgres-throughput": () => measurePostgresThroughput(postgres),
    "postgres-waiters": () => measurePostgresWaiters(postgres),
  }),
  ...(values.heat && { heat: measureHeat }),
};

const unknown = positionals.filter((name) => !Object.hasOwn(scenarios, name));
if (unknown.length > 0) {
  console.error(`Unknown: ${unknown.join(", ")}. With these flags there are: ${Object.keys(scenarios).join(", ")}.`);
  process.exit(2);
}

process.once("SIGINT", () => void cleanUp().finally(() => process.exit(130)));
console.log(
  `Node ${process.version} on ${availableParallelism()} cores of ${cpus()[0]?.model ?? "an unknown processor"}\n`,
);
printRow("Work", "Measured", "Figure", "Target");
printRow("---", "---", "---", "---");
for (const [name, run] of Object.entries(scenarios)) {
  if (positionals.length === 0 || positionals.includes(name)) await run().finally(cleanUp);
}
