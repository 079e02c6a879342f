import { interleave, judge, printRow, ratios, formatSpread } from "../figures.js";
import { sendLoad } from "../load.js";
import { createPostgres, startEcho, Waitcond, type Handle } from "../servers.js";

const LOAD = { senders: 64, seconds: 3, signals: 90_000 };
const describeWay = (keepAlive: boolean) => (keepAlive ? "kept alive" : "a new connection each");

/** Signals a second. One handle would fill up, so without `targets` each round has a new one. */
export async function measureRate(server: Waitcond, keepAlive: boolean, targets?: Handle[]): Promise<number> {
  return (await server.load({ ...LOAD, keepAlive, targets: targets ?? (await server.create(1)) })).perSecond;
}

export async function measureThroughput(): Promise<void> {
  const [express, bare] = [await startEcho("express"), await startEcho("bare")];
  for (const keepAlive of [false, true]) {
    const server = await Waitcond.start();
    const targets = await server.create(1000);
    const echo = (port: number) => async () => (await sendLoad({ ...LOAD, port, keepAlive, targets })).perSecond;
    const rates = await interleave({
      one: () => measureRate(server, keepAlive),
      express: echo(express),
      many: () => measureRate(server, keepAlive, targets),
      bare: echo(bare),
    });
    const way = describeWay(keepAlive);
    printRow(`Express echo, ${way}`, formatSpread(rates.express, "/s"), "", "");
    printRow(`Bare node:http echo, ${way}`, formatSpread(rates.bare, "/s"), "", "");
    for (const [handles, values] of [
      ["one handle", rates.one],
      ["1,000 handles", rates.many],
    ] as const) {
      judge(`Signals to ${handles}, ${way}`, formatSpread(values, "/s"), ratios(values, rates.express), " × Express", {
        least: keepAlive ? 2 : 1.25,
      });
    }
    await server.stop();
  }
}

export async function measurePostgresThroughput(serverUrl: string): Promise<void> {
  for (const keepAlive of [false, true]) {
    const rounds = async (server: Waitcond) => {
      const targets = await server.create(1000);
      return () => measureRate(server, keepAlive, targets);
    };
    const { postgres, sqlite } = await interleave({
      postgres: await rounds(await Waitcond.start(await createPostgres(serverUrl))),
      sqlite: await rounds(await Waitcond.start()),
    });
    judge(
      `PostgreSQL: signals to 1,000 handles, ${describeWay(keepAlive)}`,
      formatSpread(postgres, "/s"),
      ratios(postgres, sqlite),
      " × SQLite",
      { least: 0.4 },
    );
  }
}
