// Floods of bad tokens. The rate limit's time stands still, so exactly its burst gets through on any machine.
import { ask, seriesOf } from "../support/api.js";
import { withElapsedTimeHeld } from "../support/clock.js";
import { queryBehind } from "../support/database.js";
import { eventually } from "../support/processes.js";
import { startServer, type Server } from "../support/server.js";
import { flood } from "./flood.js";

const PAST_THE_LIMIT = 300;

const oneAddress = () => "192.0.2.1";
const manyAddresses = (number: number) => `10.0.${number >> 8}.${number & 255}`;
const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);
const rowsIn = async (server: Server, from: string) =>
  Number((await queryBehind(server, `SELECT count(*) AS n FROM ${from}`))[0].n);

it.each([
  ["one address", oneAddress, 200],
  ["as many addresses", manyAddresses, 5000],
])(
  "bad tokens from %s are cut off at the limit, refuse no good signal and push out no refusal with a good token",
  async (_, addressOf, burst) => {
    const server = await startServer({ WAITCOND_TRUSTED_PROXIES: "127.0.0.1" });
    const handle = await server.create({ count: 9 });
    const signal = async (body: string) =>
      (await ask(handle.signal_url, { method: "POST", headers: { "x-forwarded-for": addressOf(0) }, body })).body;
    const mistakes = Array.from({ length: 5 }, (_, number) => `{'id': ${number}}`);
    for (const mistake of mistakes) expect((await signal(mistake)).code).toBe("invalid_json");

    const statuses = await withElapsedTimeHeld(async () => {
      const flooding = flood(server.url, handle, burst + PAST_THE_LIMIT, addressOf);
      await eventually(() => server.log().includes("token_invalid"));
      expect((await signal("status=SUCCESS&id=during")).counted).toBe(true);
      await flooding;
      expect((await signal("status=SUCCESS&id=after")).counted).toBe(true);
      return flooding;
    });

    const refused = statuses[401];
    expect(statuses).toEqual({ 401: refused, 404: burst - refused, 429: PAST_THE_LIMIT });
    expect(await server.read(handle)).toMatchObject({
      state: "pending",
      received: 2,
      failures: 0,
      rejections: mistakes.length + refused,
      reason: expect.stringContaining("invalid_json (single_quotes)"),
    });
    const kept = await server.ok("GET", `/v1/rejections?handle=${handle.name}&code=invalid_json`);
    expect(kept.items.map(({ excerpt }) => excerpt).reverse()).toEqual(mistakes);
    expect(await rowsIn(server, "events WHERE lane = 'refusal'")).toBe(mistakes.length);

    expect(await rowsIn(server, "events WHERE lane = 'stranger'")).toBeLessThanOrEqual(110);
    // The last batch's rejections are written after the trim that it may set off.
    expect(await rowsIn(server, "rejections WHERE good_token = 0 AND handle_id <> ''")).toBeLessThanOrEqual(110 + 32);
    expect(await rowsIn(server, "signals")).toBe(2);

    const series = seriesOf((await server.api("GET", "/metrics")).text);
    expect(series['waitcond_refusals_total{project="",code="rate_limited"}']).toBe(PAST_THE_LIMIT);
    await server.stop();
    const logged = server.logged("signal_rejected").map(({ count = 1 }) => count);
    expect(sum(logged)).toBe(mistakes.length + burst + PAST_THE_LIMIT);
    expect(server.logged("fault")).toEqual([]);
  },
);

it("keeps only 10,000 of the rejections that name no handle", async () => {
  const server = await startServer();
  await ask(`${server.url}/signal/${"0".repeat(32)}`, { method: "POST" });
  await server.stop();
  const same = "handle_id, project, handle_name, good_token, code, at_ms, times, request_id, details";
  await queryBehind(
    server,
    `WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < 10600)
     INSERT INTO rejections (fingerprint, position, ${same})
     SELECT 'copy ' || n, position - n, ${same} FROM rejections, copies`,
  );
  await server.launch();
  await eventually(async () => (await rowsIn(server, "rejections")) <= 10_000);
  expect(await rowsIn(server, "rejections")).toBe(10_000);
});
