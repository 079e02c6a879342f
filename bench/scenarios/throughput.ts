// Signals a second, against echo servers that store nothing, and on PostgreSQL against SQLite.
import { printAgainstOtherBuild, startOtherBuild } from "../other-build.js";
import { createDatabase } from "../database.js";
import { formatSpread, interleave, printRatio, printRow } from "../figures.js";
import { sendLoad } from "../load.js";
import { startEcho, Waitcond, type Handle } from "../servers.js";

const LOAD = { senders: 64, seconds: 3, signals: 90_000 };
const describeWay = (keepAlive: boolean) => (keepAlive ? "kept alive" : "a new connection each");

/** Signals a second. One handle would fill up, so without `targets` each round has a new one. */
export async function measureRate(server: Waitcond, keepAlive: boolean, targets?: Handle[]): Promise<number> {
  return (await server.load({ ...LOAD, keepAlive, targets: targets ?? (await server.create(1)) })).perSecond;
}

/** Makes 1,000 handles, and gives the measurement of the rate over them. */
async function prepareMany(server: Waitcond, keepAlive: boolean): Promise<() => Promise<number>> {
  const targets = await server.create(1000);
  return () => measureRate(server, keepAlive, targets);
}

export async function measureThroughput(): Promise<void> {
  const [express, bare] = [await startEcho("express"), await startEcho("bare")];
  for (const keepAlive of [false, true]) {
    const [server, other] = [await Waitcond.start(), await startOtherBuild()];
    const targets = await server.create(1000);
    const echo = (port: number) => async () => (await sendLoad({ ...LOAD, port, keepAlive, targets })).perSecond;
    const rates = await interleave({
      otherOne: other && (() => measureRate(other, keepAlive)),
      one: () => measureRate(server, keepAlive),
      express: echo(express),
      many: () => measureRate(server, keepAlive, targets),
      otherMany: other && (await prepareMany(other, keepAlive)),
      bare: echo(bare),
    });
    const way = describeWay(keepAlive);
    printRow(`Express echo, ${way}`, formatSpread(rates.express, "/s"), "", "");
    printRow(`Bare node:http echo, ${way}`, formatSpread(rates.bare, "/s"), "", "");
    for (const [handles, ours, others, least] of [
      ["one handle", rates.one, rates.otherOne, keepAlive ? 3 : 2],
      ["1,000 handles", rates.many, rates.otherMany, keepAlive ? 2.5 : 1.75],
    ] as const) {
      const work = `Signals to ${handles}, ${way}`;
      printRatio(work, ours, "/s", { name: "Express", values: rates.express }, { least });
      printAgainstOtherBuild(work, ours, others, "/s", { least: 1 });
    }
    await server.stop();
    await other?.stop();
  }
}

export async function measurePostgresThroughput(serverUrl: string): Promise<void> {
  for (const keepAlive of [false, true]) {
    const server = await Waitcond.start(await createDatabase(serverUrl));
    const [onSqlite, other] = [await Waitcond.start(), await startOtherBuild(serverUrl)];
    const { others, postgres, sqlite } = await interleave({
      others: other && (await prepareMany(other, keepAlive)),
      postgres: await prepareMany(server, keepAlive),
      sqlite: await prepareMany(onSqlite, keepAlive),
    });
    const work = `PostgreSQL: signals to 1,000 handles, ${describeWay(keepAlive)}`;
    printRatio(work, postgres, "/s", { name: "SQLite", values: sqlite }, { least: 0.4 });
    printAgainstOtherBuild(work, postgres, others, "/s", { least: 1 });
    for (const started of [server, onSqlite, other]) await started?.stop();
  }
}
