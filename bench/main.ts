// npm run bench -- [SCENARIO...] [--postgres URL] [--heat]. Prints a Markdown table; docs/performance.md has the method.
import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";
import { cleanUp } from "./cleanup.js";
import { line } from "./figures.js";
import { deadlines } from "./scenarios/deadlines.js";
import { flood } from "./scenarios/flood.js";
import { command, memory, soak } from "./scenarios/footprint.js";
import { heat } from "./scenarios/heat.js";
import { latency } from "./scenarios/latency.js";
import { fullHandles, manyHandles } from "./scenarios/scale.js";
import { storm } from "./scenarios/storm.js";
import { postgresThroughput, throughput } from "./scenarios/throughput.js";
import { postgresWaiters, waiters } from "./scenarios/waiters.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { postgres: { type: "string" }, heat: { type: "boolean" } },
});
const { postgres } = values;

const scenarios: Record<string, () => Promise<void>> = {
  ...{
    throughput,
    latency,
    storm,
    waiters,
    "full-handles": fullHandles,
    "many-handles": manyHandles,
    deadlines,
    flood,
    memory,
    soak,
    command,
  },
  ...(postgres && {
    "postgres-throughput": () => postgresThroughput(postgres),
    "postgres-waiters": () => postgresWaiters(postgres),
  }),
  ...(values.heat && { heat }),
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
line("Work", "Measured", "Figure", "Target");
line("---", "---", "---", "---");
for (const [name, run] of Object.entries(scenarios)) {
  if (positionals.length === 0 || positionals.includes(name)) await run().finally(cleanUp);
}
