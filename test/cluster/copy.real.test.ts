import { existsSync } from "node:fs";
import { join } from "node:path";
import BetterSqlite from "better-sqlite3";
import { copyDatabase } from "../../src/store/copy.js";
import { postgresAt, put, sqliteAt, sqliteFile, storedIds } from "../store/support.js";
import { apiAt } from "../support/api.js";
import { describeWithPostgres, freshDatabase, queryAt } from "../support/postgres.js";
import { run, scratchFolder } from "../support/processes.js";
import { bin, startServer, type Server } from "../support/server.js";

const copy = (folder: string, url: string, ...flags: string[]) =>
  run(process.execPath, [bin, "copy", "--data-dir", folder, ...flags], { env: { WAITCOND_DATABASE_URL: url } });

describeWithPostgres()("waitcond copy", () => {
  const PATHS = ["", "/fleet", "/fleet/signals?limit=1000", "/fleet/events?limit=1000", "/fleet/data", "/done"];
  const everything = (server: Server) =>
    Promise.all(
      [...PATHS.map((path) => `/v1/handles${path}`), "/v1/rejections", "/v1/keys"].map(
        async (path) => (await server.api("GET", path)).text,
      ),
    );

  it("moves a server to PostgreSQL with every answer the same, and its tokens and keys still good", async () => {
    const server = await startServer({ WAITCOND_SECRET: "the same before and after" });
    const ids = Array.from({ length: 250 }, (_, index) => `machine-${index}`);
    const fleet = await server.create({ name: "fleet", expect: [...ids, "bound", "last"], labels: { team: "é" } });
    const bound = await server.ok("PUT", "/v1/handles/fleet/tokens/bound");
    const data = '[12345678901234567890,"\\u0000\\ud800😀"]';
    await Promise.all(ids.map((id) => server.signal(fleet, `{"status":"SUCCESS","id":"${id}","data":${data}}`)));
    await server.signal(fleet, "{broken");
    await server.signal(await server.create({ name: "done" }), { status: "FAILURE", log: "a\0b" });
    const { key } = await server.ok("POST", "/v1/keys", { name: "engine", role: "write" });
    const before = await everything(server);
    await server.stop();

    const url = await freshDatabase();
    expect(await copy(server.dataFolder, url)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("2 handles, 251 signals"),
    });
    await server.launch({
      WAITCOND_DATABASE_URL: url,
      WAITCOND_ADMIN_KEY: server.adminKey,
      WAITCOND_DATA_DIR: scratchFolder(),
    });
    expect(await everything(server)).toEqual(before);
    await server.signal(bound);
    expect((await server.signal(fleet, { status: "SUCCESS", id: "last" })).body.state).toBe("succeeded");
    expect(await apiAt(server.url, key).create({ name: "new" })).toMatchObject({ state: "pending" });
  });

  it("neither counts nor brings along what a delete or a reset has kept for waiters", async () => {
    const server = await startServer();
    for (const name of ["deleted", "reset"]) await server.signal(await server.create({ name }), { data: "secret" });
    await server.ok("DELETE", "/v1/handles/deleted");
    await server.ok("POST", "/v1/handles/reset/reset");
    await server.stop();
    const url = await freshDatabase();
    expect((await copy(server.dataFolder, url)).stdout).toContain("1 handle, 0 signals");
    expect(await queryAt(url, "SELECT data FROM signals")).toEqual([]);
  });

  it("refuses while the server runs, and into a database that is not empty", async () => {
    const server = await startServer();
    const url = await freshDatabase();
    await server.create();
    expect(await copy(server.dataFolder, url)).toMatchObject({ code: 2, stderr: expect.stringContaining("Stop it") });
    await server.stop();
    expect(JSON.parse((await copy(server.dataFolder, url, "--json")).stdout).rows).toMatchObject({
      handles: 1,
      tokens: 1,
    });
    expect(await copy(server.dataFolder, url)).toMatchObject({ code: 2, stderr: expect.stringContaining("not empty") });
    expect(await queryAt(url, "SELECT pk FROM handles")).toHaveLength(1);
  });

  it("names what is missing, and makes no database of its own", async () => {
    const folder = scratchFolder();
    expect((await copy(folder, "")).stderr).toContain("WAITCOND_DATABASE_URL");
    expect((await copy(folder, await freshDatabase())).stderr).toContain("there is no");
    expect(existsSync(join(folder, "waitcond.db"))).toBe(false);
  });

  it("covers tables that it has never heard of, parents first, or else copies nothing", async () => {
    const [file, url] = [sqliteFile(), await freshDatabase()];
    const [sqlite, postgres] = [sqliteAt(file), await postgresAt(url)];
    const schema = "CREATE TABLE zebras (id BIGINT PRIMARY KEY); CREATE TABLE foals (mother BIGINT REFERENCES zebras)";
    new BetterSqlite(file).exec(`${schema}; INSERT INTO zebras VALUES (7); INSERT INTO foals VALUES (7), (7)`).close();
    await put(sqlite, "a");
    await queryAt(url, `${schema}; ALTER TABLE foals ADD CONSTRAINT only_child UNIQUE (mother)`);
    await expect(copyDatabase(sqlite, postgres)).rejects.toThrow("only_child");
    expect(await storedIds(postgres)).toEqual([]);

    await queryAt(url, "ALTER TABLE foals DROP CONSTRAINT only_child");
    expect(await copyDatabase(sqlite, postgres)).toMatchObject({ zebras: 1, foals: 2 });
    expect(await queryAt(url, "SELECT count(*)::int FROM foals")).toEqual([{ count: 2 }]);
  });
});
