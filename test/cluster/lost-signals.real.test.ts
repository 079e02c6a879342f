// What a timeout says of outages that involve several nodes or a real process.
import { postgresAt } from "../store/support.js";
import { postgresSettings } from "../support/database.js";
import { describeWithPostgres, freshDatabase, queryAt } from "../support/postgres.js";
import { eventually } from "../support/processes.js";
import { startProxy } from "../support/proxy.js";
import { spawnServer, startServer } from "../support/server.js";

const NOTHING_CAME = /nothing ever reached this handle/;

async function expectKillToBeTold(settings: Record<string, string>) {
  const killed = await spawnServer(settings);
  const handle = await killed.create({ timeout: 600 });
  await killed.stop("SIGKILL");
  const server = await startServer({ ...settings, WAITCOND_DATA_DIR: killed.dataFolder });
  server.clock.advance(600);
  expect((await server.read(handle)).reason).toMatch(/^0 of 1 received; during the wait no server was up for /);
}

it("tells of the time after a kill, on SQLite", () => expectKillToBeTold({}));

describeWithPostgres()("a timeout on PostgreSQL", () => {
  it("tells of the time after a kill", async () => expectKillToBeTold(postgresSettings(await freshDatabase())));

  it("tells of it when the first heartbeat was slow to be stored", async () => {
    const url = await freshDatabase();
    await (await postgresAt(url)).close();
    await queryAt(
      url,
      `CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(1); RETURN NEW; END';
       CREATE TRIGGER slow BEFORE INSERT ON runs EXECUTE FUNCTION pause()`,
    );
    await expectKillToBeTold(postgresSettings(url));
  });

  it("tells of no outage while one node was up, even one that gets no notifications", async () => {
    const settings = postgresSettings(await freshDatabase());
    const proxy = await startProxy(settings.WAITCOND_DATABASE_URL, { dropsNotifications: true });
    const staying = await startServer({ ...settings, WAITCOND_DATABASE_URL: proxy.url });
    const restarted = await startServer(settings, staying.clock);
    const handle = await restarted.create({ timeout: 600 });
    await restarted.stop();
    staying.clock.advance(300);
    await restarted.launch();
    staying.clock.advance(300);
    expect((await restarted.read(handle)).reason).toMatch(NOTHING_CAME);
    expect((await restarted.read(handle, "/events")).items.at(-1).reason).toMatch(NOTHING_CAME);
  });

  it("tells of a 503 from a node that was still cut off when another timed the handle out", async () => {
    const settings = postgresSettings(await freshDatabase());
    const proxy = await startProxy(settings.WAITCOND_DATABASE_URL);
    const healthy = await startServer(settings);
    const cutOff = await startServer({ ...settings, WAITCOND_DATABASE_URL: proxy.url }, healthy.clock);
    const handle = await cutOff.create({ timeout: 600 });
    const mend = proxy.refuse();
    expect((await cutOff.signal(handle)).status).toBe(503);
    healthy.clock.advance(600);
    expect(await healthy.read(handle)).toMatchObject({ state: "timed_out" });
    mend();
    await eventually(async () => (await healthy.read(handle)).reason.includes("storage was down"));
    expect((await healthy.read(handle)).reason).not.toMatch(NOTHING_CAME);
  });

  it("has a heartbeat to go by while a handle is pending, and an idle node writes none", async () => {
    const [busy, idle] = await Promise.all(
      [1, 2].map(async () => startServer(postgresSettings(await freshDatabase()))),
    );
    const seenMs = async ({ databaseUrl }) => (await queryAt(databaseUrl, "SELECT seen_ms FROM runs"))[0]?.seen_ms;
    const idleSinceMs = await eventually(() => seenMs(idle));
    await busy.create();
    await eventually(async () => (await seenMs(busy)) > Number(idleSinceMs) + 6000);
    expect(await seenMs(idle)).toBe(idleSinceMs);
  });
});
