import { interleaved, judged, line, ratios, spread } from "../figures.js";
import { sendLoad } from "../load.js";
import { freshPostgres, startEcho, Waitcond, type Handle } from "../servers.js";

const LOAD = { senders: 64, seconds: 3, signals: 90_000 };
const wayOf = (keepAlive: boolean) => (keepAlive ? "kept alive" : "a new connection each");

/** Signals a second. One handle would fill up, so without `targets` each round has a new one. */
export async function rateOf(server: Waitcond, keepAlive: boolean, targets?: Handle[]): Promise<number> {
  return (await server.load({ ...LOAD, keepAlive, targets: targets ?? (await server.create(1)) })).perSecond;
}

export async function throughput(): Promise<void> {
  const [express, bare] = [await startEcho("express"), await startEcho("bare")];
  for (const keepAlive of [false, true]) {
    const server = await Waitcond.start();
    const targets = await server.create(1000);
    const echo = (port: number) => async () => (await sendLoad({ ...LOAD, port, keepAlive, targets })).perSecond;
    const rates = await interleaved({
      one: () => rateOf(server, keepAlive),
      express: echo(express),
      many: () => rateOf(server, keepAlive, targets),
      bare: echo(bare),
    });
    const way = wayOf(keepAlive);
    line(`Express echo, ${way}`, spread(rates.express, "/s"), "", "");
    line(`Bare node:http echo, ${way}`, spread(rates.bare, "/s"), "", "");
    for (const [handles, values] of [
      ["one handle", rates.one],
      ["1,000 handles", rates.many],
    ] as const) {
      judged(`Signals to ${handles}, ${way}`, spread(values, "/s"), ratios(values, rates.express), " × Express", {
        least: keepAlive ? 2 : 1.25,
      });
    }
    await server.stop();
  }
}

export async function postgresThroughput(serverUrl: string): Promise<void> {
  for (const keepAlive of [false, true]) {
    const rounds = async (server: Waitcond) => {
      const targets = await server.create(1000);
      return () => rateOf(server, keepAlive, targets);
    };
    const { postgres, sqlite } = await interleaved({
      postgres: await rounds(await Waitcond.start(await freshPostgres(serverUrl))),
      sqlite: await rounds(await Waitcond.start()),
    });
    judged(
      `PostgreSQL: signals to 1,000 handles, ${wayOf(keepAlive)}`,
      spread(postgres, "/s"),
      ratios(postgres, sqlite),
      " × SQLite",
      { least: 0.4 },
    );
  }
}
