// What a timeout says when the server or its storage was away for a part of the wait.
import { join } from "node:path";
import BetterSqlite from "better-sqlite3";
import { databaseKind, databaseSettings } from "../support/database.js";
import { eventually } from "../support/processes.js";
import { startProxy } from "../support/proxy.js";
import { startServer, type Server } from "../support/server.js";

const NOTHING_CAME = /^0 of 1 received; nothing ever reached this handle/;
const STORAGE_DOWN = /^0 of 1 received; during the wait storage was down or full for [^;]+ may have been lost$/;

/** A server, and a way to take its storage away that gives the way to bring it back. */
async function startFragileServer() {
  const settings = await databaseSettings();
  if (databaseKind === "sqlite") {
    const server = await startServer(settings);
    const breakStorage = () => {
      const other = new BetterSqlite(join(server.dataFolder, "waitcond.db")).exec("BEGIN IMMEDIATE");
      return () => void other.close();
    };
    return { server, breakStorage };
  }
  const proxy = await startProxy(settings.WAITCOND_DATABASE_URL);
  return { server: await startServer({ ...settings, WAITCOND_DATABASE_URL: proxy.url }), breakStorage: proxy.refuse };
}

let server: Server, breakStorage: () => () => void;
beforeAll(async () => void ({ server, breakStorage } = await startFragileServer()));
// Each test's handles begin after the last test's outages.
beforeEach(() => server.clock.advance(3600));
afterAll(() => expect(server.logged("fault")).toEqual([]));

/** The reason once the deadline has passed, which the timeline and so the webhooks must have too. */
async function reasonAtTimeout(handle) {
  server.clock.advance(handle.timeout);
  const { state, reason } = await server.read(handle);
  const { items } = await server.read(handle, "/events");
  expect(items.findLast(({ type }) => type === "settled")).toMatchObject({ state: "timed_out", reason });
  expect(state).toBe("timed_out");
  return reason;
}

async function loseSignal(handle, meanwhile = () => undefined) {
  const mend = breakStorage();
  expect((await server.signal(handle)).status).toBe(503);
  meanwhile();
  mend();
}

async function stayDown(seconds: number) {
  await server.stop();
  server.clock.advance(seconds);
  await server.launch();
  // The first request may go out on a connection to the server that has stopped.
  await eventually(() => server.ok("GET", "/healthz"));
}

it("takes a jump of the clock for no outage", async () => {
  const handle = await server.create({ timeout: 600 });
  server.clock.advance(300);
  expect(await reasonAtTimeout(handle)).toMatch(NOTHING_CAME);
});

it("says how long no server was up, to the waits that this was a part of", async () => {
  const during = await server.create({ timeout: 3600 });
  const before = await server.create({ timeout: 60 });
  server.clock.advance(60);
  await stayDown(1200);
  server.clock.advance(1);
  const after = await server.create({ timeout: 60 });
  expect(await reasonAtTimeout(during)).toMatch(/^0 of 1 received; during the wait no server was up for about 20m/);
  expect(await reasonAtTimeout(before)).toMatch(NOTHING_CAME);
  expect(await reasonAtTimeout(after)).toMatch(NOTHING_CAME);
});

it("says so when the deadline passed while no server was up, also after other signals", async () => {
  const handle = await server.create({ count: 2, timeout: 60 });
  await server.signal(handle);
  await stayDown(600);
  expect(await reasonAtTimeout(handle)).toMatch(/^1 of 2 received; last signal .*no server was up for about/);
});

it("says that storage was down when the only signal got a 503", async () => {
  const handle = await server.create({ timeout: 60 });
  await loseSignal(handle);
  expect(await reasonAtTimeout(handle)).toMatch(STORAGE_DOWN);
});

it("says so when the deadline passed while storage was down", async () => {
  const handle = await server.create({ timeout: 60 });
  await loseSignal(handle, () => server.clock.advance(60));
  expect(await reasonAtTimeout(handle)).toMatch(STORAGE_DOWN);
});

it("tells of an outage while the clock was held, and not of one before a reset", async () => {
  const [held, reset] = [await server.create({ start: "manual", timeout: 60 }), await server.create({ timeout: 60 })];
  await stayDown(30);
  server.clock.advance(1);
  await server.ok("POST", `/v1/handles/${held.name}/start`);
  await server.ok("POST", `/v1/handles/${reset.name}/reset`);
  expect(await reasonAtTimeout(held)).toMatch(/^0 of 1 received; before the clock started no server was up/);
  expect(await reasonAtTimeout(reset)).toMatch(NOTHING_CAME);
});
