// Heavy work that grows with the number of handles.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { makeScratchFolder, startProgram } from "../cleanup.js";
import { querySqlite, type Database } from "../database.js";
import { requireEqual } from "../failures.js";
import { options } from "../options.js";
import { copyHandles, copyHandlesDue } from "../seed.js";
import type { Waitcond } from "../servers.js";
import { parseReply, timeRequest, type HeavyWork, type Page } from "./work.js";

const HANDLES = 100_000;
const RARE_HANDLES = 10;

async function createSucceeded(server: Waitcond, name: string, labels: object): Promise<void> {
  await server.createOne({ name, labels, keep: "1d" });
  await server.signal(name, { id: "vm", data: "10.0.0.5" });
}

async function checkSummary(server: Waitcond, succeeded: number): Promise<void> {
  const { handles } = JSON.parse(await server.call("GET", "/v1/summary")) as { handles: { succeeded: number } };
  requireEqual("The succeeded handles in the summary", handles.succeeded, succeeded);
}

const FILTERS = [
  { what: "a label that nearly all have", labels: { env: "prod" }, found: 100 },
  { what: "a label that few have", labels: { env: "test" }, found: RARE_HANDLES },
  { what: "two common labels that no handle has together", labels: { web: "yes", db: "yes" }, found: 0 },
];

export const labelFilters: HeavyWork = {
  title: "label filters over 100,000 handles",
  async prepare(server) {
    // The few are the oldest, which a list comes to last.
    await server.create(RARE_HANDLES, { labels: { env: "test" } });
    const roles = ["web", "db"];
    for (const role of roles) await createSucceeded(server, role, { env: "prod", [role]: "yes" });
    await server.seed((database) => copyHandles(database, roles, HANDLES / roles.length - 1));
    await checkSummary(server, HANDLES);
    return {
      async run() {
        const timesMs: Record<string, number> = {};
        const checks: (() => void)[] = [];
        for (const { what, labels, found } of FILTERS) {
          const pairs = Object.entries<string | undefined>(labels);
          const query = pairs.map((pair) => `label=${pair.join("=")}`).join("&");
          const { ms, reply } = await timeRequest(() => server.send("GET", `/v1/handles?${query}`));
          timesMs[what] = ms;
          checks.push(() => {
            const { items } = parseReply(reply) as Page<{ labels: Record<string, string> }>;
            const right = items.filter((item) => pairs.every(([key, value]) => item.labels[key] === value));
            requireEqual(
              `For ${what}, the handles listed and the right ones`,
              [items.length, right.length],
              [found, found],
            );
          });
        }
        return { timesMs, check: () => checks.forEach((check) => check()) };
      },
    };
  },
};

export const retention: HeavyWork = {
  title: "retention deletes 100,000 handles",
  async prepare(server) {
    await createSucceeded(server, "done", { env: "prod" });
    const { keys, dueMs } = await server.seed((database) => copyHandlesDue(database, "done", HANDLES, "expiry"));
    await checkSummary(server, HANDLES + 1);
    const anyLeft = `SELECT count(*) FROM (SELECT 1 FROM handles WHERE pk ${keys} ORDER BY pk DESC LIMIT 1) AS last`;
    return {
      dueMs,
      async run() {
        await server.waitUntil(async () => (await server.queryNumber(anyLeft)) === 0, 100);
        return {
          async check() {
            await checkSummary(server, 1);
            for (const table of ["labels", "tokens", "signals", "events"])
              requireEqual(
                `The ${table} left`,
                await server.queryNumber(`SELECT count(*) FROM ${table} WHERE handle_pk ${keys}`),
                0,
              );
          },
        };
      },
    };
  },
};

async function backUp({ url, folder }: Database, file: string): Promise<void> {
  const [program, args] =
    url === undefined
      ? [process.execPath, [options.command, "backup", "--data-dir", folder, file]]
      : ["pg_dump", ["--file", file, url]];
  const { child, exited } = startProgram(program, args, {
    env: { PATH: process.env.PATH },
    stdio: ["ignore", "ignore", "inherit"],
  });
  await exited;
  requireEqual("The backup's exit code", child.exitCode, 0);
}

function countSucceeded({ url }: Database, file: string): unknown {
  if (url === undefined)
    return querySqlite(file, "SELECT count(*) FROM handles WHERE project = 'default' AND state = 'succeeded'")[0]?.[0];
  const rows = /^COPY \S*\bhandles .*?^\\\.$/ms.exec(readFileSync(file, "latin1"))?.[0].split("\n");
  return rows?.filter((row) => row.includes("\tdefault\t") && row.includes("\tsucceeded\t")).length;
}

export const backup: HeavyWork = {
  title: "a backup of 100,000 handles",
  async prepare(server) {
    await createSucceeded(server, "done", { env: "prod" });
    await server.seed((database) => copyHandles(database, ["done"], HANDLES - 1));
    const file = join(makeScratchFolder(), "backup");
    return {
      async run() {
        await backUp(server.database, file);
        return {
          check: () => requireEqual("The handles in the backup", countSucceeded(server.database, file), HANDLES),
        };
      },
    };
  },
};
