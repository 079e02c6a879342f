import { inspect } from "node:util";
import { StartError } from "../../src/problems/problem.js";
import { Unavailable, type Database } from "../../src/store/database.js";
import { describeWithPostgres, freshDatabase, queryAt, startPostgres } from "../support/postgres.js";
import { eventually, freePort } from "../support/processes.js";
import { startProxy } from "../support/proxy.js";
import { postgresAt, put, row, storedIds, TABLE } from "./support.js";

const nameOf = (url: string) => new URL(url).pathname.slice(1);
const recovered = (database: Database) => eventually(() => database.check().then(() => true));
const announce = (database: Database, ids: string[]) => database.write(async (sql) => sql.announce(ids));
const AWAITING_A_LOCK =
  "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
const lockIsAwaited = (url: string) => eventually(async () => (await queryAt(url, AWAITING_A_LOCK)).length > 0);

function heardBy(database: Database) {
  const heard = [];
  database.onRemoteChange((ids) => heard.push(ids));
  return heard;
}

describeWithPostgres()("opening PostgreSQL", () => {
  it("migrates once when several nodes start together", async () => {
    const url = await freshDatabase();
    const nodes = await Promise.all(Array.from({ length: 6 }, () => postgresAt(url)));
    await Promise.all(nodes.map((node, index) => put(node, String(index))));
    expect(await storedIds(nodes[0])).toHaveLength(6);
    expect(await queryAt(url, "SELECT * FROM waitcond_schema")).toHaveLength(1);
  });

  it("is ready as a role that may change rows and create no table", async () => {
    const url = await freshDatabase();
    await postgresAt(url);
    const role = `rows_of_${nameOf(url)}`;
    await queryAt(
      url,
      `CREATE ROLE ${role} LOGIN PASSWORD 'p'; REVOKE CREATE ON SCHEMA public FROM PUBLIC;
       GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO ${role}`,
    );
    const database = await postgresAt(`${url}?user=${role}&password=p`);
    await expect(database.check()).resolves.toBeUndefined();
  });

  it("refuses a newer schema, and says why", async () => {
    const url = await freshDatabase();
    await postgresAt(url);
    await queryAt(url, "UPDATE waitcond_schema SET version = 999");
    await expect(postgresAt(url)).rejects.toThrow(/schema version 999.*upgrade/);
  });

  it("neither reads nor writes once a newer release has migrated, even if it began to before", async () => {
    const url = await freshDatabase();
    const database = await postgresAt(url);
    let reading: Promise<unknown>;
    await database.write(async (sql) => {
      await sql.query("LOCK TABLE waitcond_schema; UPDATE waitcond_schema SET version = version + 1");
      reading = storedIds(database).catch((error: unknown) => error);
      await lockIsAwaited(url);
    });
    expect(await reading).toBeInstanceOf(Unavailable);
    await expect(put(database, "a")).rejects.toThrow(/newer waitcond has migrated/);
    await expect(database.check()).rejects.toThrow(Unavailable);
  });

  it("waits for another node's migration, whatever time limits the database sets", async () => {
    const url = await freshDatabase();
    const first = await postgresAt(url);
    for (const limit of ["statement_timeout", "lock_timeout"])
      await queryAt(url, `ALTER DATABASE ${nameOf(url)} SET ${limit} = 500`);
    let opening: Promise<Database>;
    await first.write(async (sql) => {
      await sql.query("LOCK TABLE waitcond_schema");
      opening = postgresAt(url);
      await lockIsAwaited(url);
      await sql.query("SELECT pg_sleep(0.7)");
    });
    expect(await storedIds(await opening)).toEqual([]);
  });

  it("changes nothing in a database that has another program's tables", async () => {
    const url = await freshDatabase();
    await queryAt(url, "CREATE TABLE schema_version AS SELECT 2 AS version; CREATE TABLE events ()");
    await expect(postgresAt(url)).rejects.toThrow('"events" already exists');
    expect(await queryAt(url, "SELECT version, to_regclass('handles') AS ours FROM schema_version")).toEqual([
      { version: 2, ours: null },
    ]);
  });

  it("takes SQL_ASCII, which holds any text", async () => {
    const database = await postgresAt(await freshDatabase("ENCODING 'SQL_ASCII' TEMPLATE template0"));
    await put(database, "é\u0001😀");
    expect(await storedIds(database)).toEqual(["é\u0001😀"]);
  });

  it("refuses an encoding that could not hold every sender's text", async () => {
    const url = await freshDatabase("ENCODING 'LATIN1' TEMPLATE template0");
    await expect(postgresAt(url)).rejects.toThrow(/encoding is LATIN1/);
  });

  it("tells a user who may not create tables what it needs", async () => {
    const url = new URL(await freshDatabase());
    const user = `guest_of_${nameOf(url.href)}`;
    await queryAt(url.href, `CREATE ROLE ${user} LOGIN PASSWORD 'secret'`);
    Object.assign(url, { username: user, password: "secret" });
    await expect(postgresAt(url.href)).rejects.toThrow(/permission denied.*must own the database/);
  });

  it("names the cause of a failed start, and never the password", async () => {
    const { host, pathname } = new URL(await freshDatabase());
    for (const [url, cause] of [
      [`postgres://waitcond:hunter2@${host}${pathname}`, "password authentication failed"],
      [`postgres://waitcond:hunter2@127.0.0.1:${await freePort()}/db`, "ECONNREFUSED"],
      [`postgres://waitcond:hunter2/x@${host}/db`, "percent-encoded"],
      [`postgres://waitcond@${host}${pathname}`, "asks for a password"],
      [`postgres://waitcond:hunter2@${host}/db?sslrootcert=/no/such.pem`, "sslrootcert names cannot be read: ENOENT"],
    ]) {
      const error = await postgresAt(url).catch((error) => error);
      expect(error).toBeInstanceOf(StartError);
      expect(error.message).toContain(cause);
      expect(inspect(error)).not.toContain("hunter2");
    }
  });
});

describeWithPostgres()("a transaction on PostgreSQL", () => {
  it.each([
    ["off", "on"],
    ["remote_apply", "remote_apply"],
  ])("commits under synchronous_commit=%s as %s", async (configured, used) => {
    const url = await freshDatabase();
    await queryAt(url, `ALTER DATABASE ${nameOf(url)} SET synchronous_commit = ${configured}`);
    const database = await postgresAt(url);
    expect(await database.write((sql) => sql.query("SHOW synchronous_commit"))).toEqual([{ synchronous_commit: used }]);
  });

  it("reads the database's clock once it has its locks, not when it began", async () => {
    const url = await freshDatabase();
    const database = await postgresAt(url);
    await put(database, "a");
    let second: Promise<number>;
    const releasedMs = await database.write(async (sql) => {
      await sql.find(TABLE, [{ id: "a" }], { lock: "wait" });
      second = database.write(async (sql) => {
        await sql.find(TABLE, [{ id: "a" }], { lock: "wait" });
        return sql.now();
      });
      await lockIsAwaited(url);
      await sql.query("SELECT pg_sleep(0.01)");
      return sql.now();
    });
    expect(await second).toBeGreaterThanOrEqual(releasedMs);
  });

  it("sees one moment throughout a read", async () => {
    const database = await postgresAt(await freshDatabase());
    const seen = await database.read(async (sql) => {
      await sql.find(TABLE, [{ id: "a" }]);
      await put(database, "a");
      return sql.find(TABLE, [{ id: "a" }]);
    });
    expect(seen).toEqual([]);
  });

  it("runs again after a deadlock", async () => {
    const database = await postgresAt(await freshDatabase());
    await put(database, "a", "b");
    let tries = 0;
    let holding = 0;
    const lock = (first: string, second: string) =>
      database.write(async (sql) => {
        tries++;
        await sql.find(TABLE, [{ id: first }], { lock: "wait" });
        holding++;
        await eventually(() => holding >= 2);
        await sql.find(TABLE, [{ id: second }], { lock: "wait" });
        await sql.insert(TABLE, [row(first + second)]);
      });
    await Promise.all([lock("a", "b"), lock("b", "a")]);
    expect(tries).toBeGreaterThan(2);
    expect(await storedIds(database)).toEqual(["a", "ab", "b", "ba"]);
  });

  it("takes an error from its commit for an unknown outcome, and one from before it for a rollback", async () => {
    const url = await freshDatabase();
    const database = await postgresAt(url);
    await queryAt(
      url,
      `CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE internal_error; END';
       CREATE CONSTRAINT TRIGGER fail AFTER INSERT ON ${TABLE} INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION fail()`,
    );
    await expect(put(database, "a")).rejects.toThrow(Unavailable);
    await expect(put(database, "b", "b")).rejects.not.toBeInstanceOf(Unavailable);
  });

  it("is not run again when its connection breaks during the commit", async () => {
    const url = await freshDatabase();
    const proxy = await startProxy(url);
    const database = await postgresAt(proxy.url);
    await queryAt(
      url,
      `CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
       CREATE CONSTRAINT TRIGGER pause AFTER INSERT ON census INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION pause()`,
    );
    const other = await postgresAt(url);
    await other.write(async (sql) => {
      await sql.query("SELECT pg_advisory_xact_lock(1)");
      const writing = database.write((sql) => sql.insert("census", [{ project: "p", state: "s", handles: 1 }]));
      await lockIsAwaited(url);
      proxy.cut();
      await expect(writing).rejects.toThrow(Unavailable);
    });
    expect(await eventually(async () => (await queryAt(url, "SELECT 1 FROM census")).length)).toBe(1);
  });

  it("keeps a row's text out of its errors", async () => {
    const database = await postgresAt(await freshDatabase());
    const error = await database.write((sql) => sql.insert(TABLE, [{ id: "hunter2" }])).catch((error) => error);
    expect(error.message).toContain("not-null");
    expect(inspect(error)).not.toContain("hunter2");
  });
});

describeWithPostgres()("another node on PostgreSQL", () => {
  it("hears once of each commit but its own, and of too many handles as any", async () => {
    const url = await freshDatabase();
    const [one, other] = [await postgresAt(url), await postgresAt(url)];
    const heard = heardBy(other);
    await announce(other, ["own"]);
    await one.write(async (sql) => ["a", "b", "a"].forEach((id) => sql.announce([id])));
    await announce(
      one,
      Array.from({ length: 500 }, (_, index) => String(index).padStart(32, "0")),
    );
    await eventually(() => heard.includes("any"));
    expect(heard).toEqual([["a", "b"], "any"]);
  });

  it("says any when it listens again after a cut, and reports the cut", async () => {
    const url = await freshDatabase();
    const proxy = await startProxy(url);
    const errors = [];
    const [one, other] = [
      await postgresAt(url),
      await postgresAt(proxy.url, { onError: (error) => errors.push(error) }),
    ];
    const heard = heardBy(other);
    proxy.cut();
    await eventually(() => heard.length > 0);
    await announce(one, ["a"]);
    await eventually(() => heard.length > 1);
    expect(heard).toEqual(["any", ["a"]]);
    expect(errors).toMatchObject([{ message: expect.stringContaining("Not hearing from other nodes") }]);
  });
});

describeWithPostgres()("PostgreSQL is unavailable, and recovers by itself,", () => {
  it("when it crashes", async () => {
    const server = await startPostgres();
    const database = await postgresAt(await server.createDatabase());
    await put(database, "a");
    await server.crash();
    await expect(put(database, "b")).rejects.toThrow(Unavailable);
    await expect(storedIds(database)).rejects.toThrow(Unavailable);
    await server.launch();
    expect(await eventually(() => storedIds(database))).toEqual(["a"]);
  });

  it.concurrent("when it hangs, with nothing that was refused meanwhile stored later", async () => {
    const proxy = await startProxy(await freshDatabase());
    const database = await postgresAt(proxy.url);
    await put(database, "a");
    await storedIds(database);
    proxy.hang();
    const crowd = await Promise.allSettled(Array.from({ length: 30 }, (_, index) => put(database, `lost ${index}`)));
    expect(new Set(crowd.map(({ reason }) => reason?.message))).toEqual(new Set(["PostgreSQL does not answer."]));
    const atOnce = await Promise.race([storedIds(database).catch((error) => error), new Promise(setImmediate)]);
    expect(atOnce).toBeInstanceOf(Unavailable);
    proxy.mend();
    await recovered(database);
    expect(await storedIds(database)).toEqual(["a"]);
  });

  it.concurrent("when another transaction keeps a row locked, which a frozen one cannot do for ever", async () => {
    const database = await postgresAt(await freshDatabase());
    await put(database, "a");
    const lock = () => database.write((sql) => sql.find(TABLE, [{ id: "a" }], { lock: "wait" }));
    const frozen = database.write(async (sql) => {
      await sql.find(TABLE, [{ id: "a" }], { lock: "wait" });
      await expect(lock()).rejects.toThrow(/lock timeout/);
      await eventually(lock);
      await sql.insert(TABLE, [row("b")]);
    });
    await expect(frozen).rejects.toThrow(Unavailable);
    expect(await storedIds(database)).toEqual(["a"]);
  });

  it.concurrent("but not when it is only slow", async () => {
    const database = await postgresAt(await freshDatabase());
    expect(await database.read((sql) => sql.query("SELECT 1 AS done FROM pg_sleep(4)"))).toEqual([{ done: 1 }]);
  });

  it.concurrent("when it turns read-only", async () => {
    const url = await freshDatabase();
    const database = await postgresAt(url);
    const readOnly = (value: string) =>
      queryAt(
        url,
        `BEGIN READ WRITE; ALTER DATABASE ${nameOf(url)} SET default_transaction_read_only = ${value}; COMMIT`,
      );
    await readOnly("on");
    await expect(database.check()).rejects.toThrow(Unavailable);
    await expect(put(database, "a")).rejects.toThrow(/read-only/);
    await readOnly("off");
    await put(database, "b");
    expect(await storedIds(database)).toEqual(["b"]);
  });
});
