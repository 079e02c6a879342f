// The time of one signal on an idle server, against that of an echo and a synced commit.
import { join } from "node:path";
import { printAgainstOtherBuild, startOtherBuild } from "../other-build.js";
import { defer, makeScratchFolder } from "../cleanup.js";
import { formatSpread, interleave, printRatio, median, printRow } from "../figures.js";
import { makeFreshId, sendLoad } from "../load.js";
import { startEcho, Waitcond } from "../servers.js";
import BetterSqlite from "../sqlite.js";

const LOAD = { senders: 1, keepAlive: false, seconds: 2 };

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

/** One handle could fill up, so each round has a new one. */
async function timeSignal(server: Waitcond): Promise<number> {
  return (await server.load({ ...LOAD, targets: await server.create(1) })).medianMs;
}

export async function measureLatency(): Promise<void> {
  const [server, other, port] = [await Waitcond.start(), await startOtherBuild(), await startEcho("express")];
  const targets = await server.create(1);
  const { others, signal, echo, commit } = await interleave({
    others: other && (() => timeSignal(other)),
    signal: () => timeSignal(server),
    echo: async () => (await sendLoad({ ...LOAD, targets, port })).medianMs,
    commit: prepareCommits(),
  });
  const floor = echo.map((ms, round) => ms + (commit[round] ?? NaN));
  printRow("Express echo, one at a time", formatSpread(echo, " ms"), "", "");
  printRow("A synced commit of one row", formatSpread(commit, " ms"), "", "");
  printRatio("One signal at a time", signal, " ms", { name: "(echo + commit)", values: floor }, { most: 1.5 });
  printAgainstOtherBuild("One signal at a time", signal, others, " ms", { most: 1 });
}
