// Another program holds a lock in the database, and only what needs that lock waits.
import { statSync } from "node:fs";
import { join } from "node:path";
import BetterSqlite from "better-sqlite3";
import pg from "pg";
import { ask } from "../support/api.js";
import { postgresSettings } from "../support/database.js";
import { describeWithPostgres, freshDatabase } from "../support/postgres.js";
import { times } from "../support/lists.js";
import { eventually } from "../support/processes.js";
import { spawnServer, startServer, type Server } from "../support/server.js";

const MIB = 2 ** 20;

/** Gives the promises, and a count of those that have ended so far. */
function track<Value>(promises: Promise<Value>[]) {
  const tracked = { all: Promise.all(promises), ended: 0 };
  for (const promise of promises) void promise.finally(() => tracked.ended++);
  return tracked;
}

describe("on SQLite", () => {
  it("reads and health checks go on, and a signal goes first, while 50 writes wait for the file", async () => {
    const server = await spawnServer();
    const handle = await server.create();
    const other = new BetterSqlite(join(server.dataFolder, "waitcond.db")).exec("BEGIN IMMEDIATE");
    const writes = track(times(50, (index) => server.api("PUT", `/v1/handles/h${index}`)));
    await eventually(() => writes.ended > 0);
    for (let round = 0; round < 5; round++) {
      expect((await ask(`${server.url}/healthz`)).status).toBe(200);
      expect((await server.read(handle)).state).toBe("pending");
    }
    expect((await server.signal(handle)).status).toBe(503);
    expect(writes.ended).toBeLessThan(50);
    other.close();
    expect(new Set((await writes.all).map(({ status }) => status))).toEqual(new Set([200, 503]));
  });

  it("the write-ahead log shrinks once a long reader has gone", async () => {
    const server = await spawnServer();
    const handle = await server.create();
    const file = join(server.dataFolder, "waitcond.db");
    const reader = new BetterSqlite(file).exec("BEGIN; SELECT count(*) FROM handles");
    for (let round = 0; round < 80; round++)
      await server.signal(handle, {
        status: "PROGRESS",
        id: "a",
        data: String(round).padEnd(1_000_000, String(round)),
      });
    expect(statSync(`${file}-wal`).size).toBeGreaterThan(64 * MIB);
    reader.close();
    await eventually(() => statSync(`${file}-wal`).size < MIB);
  });
});

describeWithPostgres()("on PostgreSQL, while handles' rows are locked", () => {
  let server: Server, holder: pg.Client;
  beforeEach(async () => {
    server = await startServer(postgresSettings(await freshDatabase()));
    holder = new pg.Client(server.databaseUrl);
    await holder.connect();
  });
  afterEach(async () => {
    await holder.end();
    expect(server.logged("fault")).toEqual([]);
  });

  async function createLocked(count: number, settings: object = {}) {
    const handles = await Promise.all(times(count, () => server.create({ count: 99, ...settings })));
    await holder.query("BEGIN");
    await holder.query("SELECT 1 FROM handles WHERE id = ANY ($1) FOR UPDATE", [handles.map(({ id }) => id)]);
    return handles;
  }

  const untilWaiting = () =>
    eventually(
      async () =>
        (
          await holder.query(
            "SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))",
          )
        ).rowCount,
    );

  it("only their own signals and changes wait, and all are stored afterwards", async () => {
    const locked = await createLocked(4);
    const waiting = track(
      locked.flatMap((handle) => [
        ...times(5, () => server.signal(handle)),
        ...times(20, (id) => server.api("PUT", `/v1/handles/${handle.name}/tokens/${id}`)),
      ]),
    );
    await untilWaiting();
    const free = await server.create();
    expect((await server.signal(free)).body.counted).toBe(true);
    expect((await server.read(locked[0])).received).toBe(0);
    expect(waiting.ended).toBe(0);
    await holder.query("COMMIT");
    expect(new Set((await waiting.all).map(({ status }) => status))).toEqual(new Set([200]));
    expect((await server.read(locked[0])).received).toBe(5);
  });

  it("their large signals leave room for another handle's", async () => {
    const [[locked], free] = [await createLocked(1), await server.create()];
    const data = "x".repeat(1_000_000);
    const waiting = track(times(60, () => server.signal(locked, { status: "PROGRESS", id: "a", data })));
    await eventually(() => waiting.ended >= 45);
    expect((await server.signal(free, { status: "FAILURE", data })).body.counted).toBe(true);
    await holder.query("COMMIT");
    expect(new Set((await waiting.all).map(({ status }) => status))).toEqual(new Set([200, 503]));
  });

  it("another times out, and only a locked one's timeout tells of the signal that it lost", async () => {
    const other = await server.create({ timeout: 60 });
    const [locked] = await createLocked(1, { timeout: 59 });
    expect((await server.signal(locked)).body).toMatchObject({ code: "unavailable", cause: "locked" });
    server.clock.advance(60);
    await eventually(() => server.logged("handle_settled").length === 1);
    expect((await server.read(other)).reason).toContain("nothing ever reached this handle");
    await holder.query("COMMIT");
    expect((await server.read(locked)).reason).toContain("the handle was locked");
  });
});
