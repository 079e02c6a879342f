import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import BetterSqlite from "better-sqlite3";
import { databaseSettings } from "../support/database.js";
import { ask, seriesOf } from "../support/api.js";
import { queryAt } from "../support/postgres.js";
import { eventually } from "../support/processes.js";
import { startServer } from "../support/server.js";
import { flood, FLOOD } from "./flood.js";

const oneAddress = () => "192.0.2.1";
const manyAddresses = (number: number) => `10.${number >> 16}.${(number >> 8) & 255}.${number & 255}`;
const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

describe(`100,000 bad tokens`, () => {
  it.each([
    ["one address", oneAddress, { burst: 200, perSecond: 20 }],
    ["as many addresses", manyAddresses, { burst: 5000, perSecond: 500 }],
  ])(
    "from %s leave the database bounded, refuse no good signal and push out no refusal with a good token",
    async (_, addressOf, { burst, perSecond }) => {
      const settings = await databaseSettings();
      const server = await startServer({ ...settings, WAITCOND_TRUSTED_PROXIES: "127.0.0.1" });
      const handle = await server.create({ count: 100_000 });
      const signal = (body: string) =>
        ask(handle.signal_url, { method: "POST", headers: { "x-forwarded-for": addressOf(0) }, body });
      async function rowsIn(from: string) {
        const text = `SELECT count(*) AS n FROM ${from}`;
        if (settings.WAITCOND_DATABASE_URL) return Number((await queryAt(settings.WAITCOND_DATABASE_URL, text))[0].n);
        const database = new BetterSqlite(join(server.dataFolder, "waitcond.db"), { readonly: true });
        const { n } = database.prepare(text).get();
        database.close();
        return n;
      }

      const mistakes = Array.from({ length: 50 }, (_, number) => `{'id': ${number}}`);
      for (const mistake of mistakes) expect((await signal(mistake)).body.code).toBe("invalid_json");
      const beganMs = performance.now();
      const { statuses, ended } = flood(server.url, handle, addressOf);
      let [good, isOver] = [0, false];
      const finished = ended.finally(() => (isOver = true));
      for (; !isOver; await sleep(20)) expect((await signal(`status=SUCCESS&id=${good++}`)).body.counted).toBe(true);
      await finished;

      // A slow machine may send no faster than the limit allows, and then none is turned away.
      const allowed = burst + (perSecond * (performance.now() - beganMs)) / 1000;
      const { 401: refused, 404: unnamed, 429: limited = 0, ...others } = statuses;
      expect({ others, answered: refused + unnamed + limited }).toEqual({ others: {}, answered: FLOOD });
      expect(refused + unnamed).toBeGreaterThanOrEqual(burst);
      expect(refused + unnamed).toBeLessThanOrEqual(allowed);
      expect(await server.read(handle)).toMatchObject({
        state: "pending",
        received: good,
        failures: 0,
        rejections: mistakes.length + refused,
        reason: expect.stringContaining("invalid_json (single_quotes)"),
      });
      const kept = await server.ok("GET", `/v1/rejections?handle=${handle.name}&code=invalid_json`);
      expect(kept.items.map(({ excerpt }) => excerpt).reverse()).toEqual(mistakes);
      expect(await rowsIn("events WHERE lane = 'refusal'")).toBe(mistakes.length);

      expect(await rowsIn("events WHERE lane = 'stranger'")).toBeLessThanOrEqual(110);
      // The last batch's rejections are written after the trim that it may set off.
      expect(await rowsIn("rejections WHERE good_token = 0 AND handle_id <> ''")).toBeLessThanOrEqual(110 + 32);
      await eventually(async () => (await rowsIn("rejections WHERE handle_id = ''")) <= 10_000);
      expect(await rowsIn("signals")).toBe(good);

      const series = seriesOf((await server.api("GET", "/metrics")).text);
      expect(series['waitcond_refusals_total{project="",code="rate_limited"}'] ?? 0).toBe(limited);
      await server.stop();
      const logged = server.logged("signal_rejected").map(({ count = 1 }) => count);
      expect(sum(logged)).toBe(FLOOD + mistakes.length);
      expect(server.logged("fault")).toEqual([]);
    },
    600_000,
  );
});
