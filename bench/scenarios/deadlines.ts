// How long 10,000 deadlines in one millisecond take to reach the disk, and what signals to another handle feel of it.
import { setTimeout as sleep } from "node:timers/promises";
import { requireEqual } from "../failures.js";
import { formatSpread, printMedian, printRow } from "../figures.js";
import { options } from "../options.js";
import { copyHandles, copyHandlesDue } from "../seed.js";
import { Waitcond } from "../servers.js";

const RUNS = options.runs ?? 5;
export const DEADLINES = 10_000;

/** Gives the millisecond in which 10,000 handles come due. The `others` stay pending. */
export async function seedDeadlines(server: Waitcond, others = 0): Promise<number> {
  await server.create(1, { name: "pending", timeout: "1d", labels: { env: "prod" } });
  return server.seed(async (database) => {
    if (others > 0) await copyHandles(database, ["pending"], others);
    return (await copyHandlesDue(database, "pending", DEADLINES, "deadline")).dueMs;
  });
}

export async function sleepUntil(timeMs: number): Promise<void> {
  if (Date.now() > timeMs) throw new Error("Setting up took until the work was due.");
  await sleep(timeMs - Date.now());
}

/** Resolves when the last timeout is on disk. A read through the API would not tell, since it goes by the clock. */
export function waitForTimeouts(server: Waitcond, dueMs: number): Promise<void> {
  const query = `SELECT count(*) FROM (SELECT 1 FROM handles WHERE due_ms <= ${dueMs} ORDER BY due_ms DESC LIMIT 1) AS due`;
  return server.waitUntil(async () => (await server.queryNumber(query)) === 0, 20);
}

export async function checkTimeouts(server: Waitcond): Promise<void> {
  const query = "SELECT count(*) FROM handles WHERE project = 'default' AND state = 'timed_out'";
  requireEqual("The handles that timed out", await server.queryNumber(query), DEADLINES);
}

/** Eight senders signal to another handle meanwhile. */
async function run(): Promise<{ lagMs: number; worstMs: number }> {
  const server = await Waitcond.start();
  const targets = await server.create(1);
  const dueMs = await seedDeadlines(server, 90_000);

  const load = { targets, senders: 8, keepAlive: false };
  await server.load({ ...load, seconds: 1 });
  await sleepUntil(dueMs - 500);
  const sending = server.load({ ...load, seconds: 2.5 });
  await sleep(dueMs - Date.now());
  await waitForTimeouts(server, dueMs);
  const lagMs = Date.now() - dueMs;
  const { worstMs } = await sending;
  await checkTimeouts(server);
  await server.stop();
  return { lagMs, worstMs };
}

export async function measureDeadlines(): Promise<void> {
  const runs = [];
  while (runs.length < RUNS) runs.push(await run());
  printMedian(
    "10,000 of 100,000 pending handles come due at once",
    "Until the last is on disk",
    runs.map(({ lagMs }) => lagMs),
    " ms",
    { most: 1000 },
  );
  printRow(
    "The slowest signal to another handle meanwhile",
    formatSpread(
      runs.map(({ worstMs }) => worstMs),
      " ms",
    ),
    "",
    "",
  );
}
