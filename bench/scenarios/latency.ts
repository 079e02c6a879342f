import { join } from "node:path";
import BetterSqlite from "better-sqlite3";
import { defer, makeScratchFolder } from "../cleanup.js";
import { interleave, judge, median, ratios, formatSpread } from "../figures.js";
import { makeFreshId, sendLoad } from "../load.js";
import { startEcho, Waitcond } from "../servers.js";

/** Gives the function that measures the median time of a one-row commit, as durable as the server's. */
function prepareCommits(): () => Promise<number> {
  const database = new BetterSqlite(join(makeScratchFolder(), "commits.db"));
  defer(() => database.close());
  database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE rows (id TEXT)");
  const insert = database.prepare("INSERT INTO rows VALUES (?)");
  const once = () => {
    const startMs = performance.now();
    insert.run(makeFreshId());
    return performance.now() - startMs;
  };
  return () => Promise.resolve(median(Array.from({ length: 2000 }, once)));
}

export async function measureLatency(): Promise<void> {
  const [server, port] = [await Waitcond.start(), await startEcho("express")];
  const load = { senders: 1, keepAlive: false, seconds: 2, targets: await server.create(1) };
  const { signal, echo, commit } = await interleave({
    signal: async () => (await server.load(load)).medianMs,
    echo: async () => (await sendLoad({ ...load, port })).medianMs,
    commit: prepareCommits(),
  });
  const floor = echo.map((ms, round) => ms + (commit[round] ?? NaN));
  const measured = `${formatSpread(signal, " ms")}; echo ${formatSpread([median(echo)], " ms")}, commit ${formatSpread([median(commit)], " ms")}`;
  judge("One signal at a time", measured, ratios(signal, floor), " × (echo + commit)", { most: 1.5 });
}
