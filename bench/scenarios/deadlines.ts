import { setTimeout as sleep } from "node:timers/promises";
import { judge, printRow, formatSpread } from "../figures.js";
import { copyHandle } from "../seed.js";
import { Waitcond } from "../servers.js";

const RUNS = 5;
const LEAD_MS = 5000;

/** All 10,000 are due in the same millisecond, while eight senders signal to another handle. */
async function run(): Promise<{ lagMs: number; worstMs: number }> {
  const server = await Waitcond.start();
  const targets = await server.create(1);
  await server.create(1, { name: "pending", timeout: "1d" });
  await server.stop();
  copyHandle(server.file, "pending", 90_000);
  const dueMs = Date.now() + LEAD_MS;
  const due = String(dueMs);
  copyHandle(server.file, "pending", 10_000, { deadline_ms: due, due_ms: due, timeout_from_ms: `${due} - 86400000` });
  await server.launch();

  const load = { targets, senders: 8, keepAlive: false };
  await server.load({ ...load, seconds: 1 });
  if (Date.now() > dueMs - 500) throw new Error("Setting up took until the deadline.");
  await sleep(dueMs - 500 - Date.now());
  const sending = server.load({ ...load, seconds: 2.5 });
  await sleep(dueMs - Date.now());
  await server.waitUntil(
    async () => !(await server.ask(`SELECT EXISTS (SELECT 1 FROM handles WHERE due_ms <= ${due})`)),
    20,
  );
  const lagMs = Date.now() - dueMs;
  const { worstMs } = await sending;
  if ((await server.ask("SELECT count(*) FROM handles WHERE state = 'timed_out'")) !== 10_000)
    throw new Error("Not all timed out.");
  await server.stop();
  return { lagMs, worstMs };
}

export async function measureDeadlines(): Promise<void> {
  const runs = [];
  while (runs.length < RUNS) runs.push(await run());
  judge(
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
