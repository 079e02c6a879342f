import { join } from "node:path";
import BetterSqlite from "better-sqlite3";
import { ask } from "../support/api.js";
import { describeWithPostgres, freshDatabase, queryAt, startPostgres } from "../support/postgres.js";
import { eventually, run } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { startProxy } from "../support/proxy.js";
import { spawnServer, type SpawnedServer } from "../support/server.js";
import { spawnNodes } from "./support.js";

async function expectOutage(node: SpawnedServer, begin: () => unknown, end: () => unknown) {
  const handle = await node.create({ count: 2 });
  await node.signal(handle, { status: "SUCCESS", id: "before" });
  await begin();
  for (const answer of [
    await node.signal(handle, { status: "SUCCESS", id: "during" }),
    await node.api("POST", "/v1/handles", {}),
  ]) {
    expect([answer.status, answer.body.code]).toEqual([503, "unavailable"]);
    expect(answer.headers.get("retry-after")).toMatch(/^\d+$/);
  }
  const readiness = await eventually(async () => {
    const answer = await ask(`${node.url}/readyz`);
    return answer.status === 503 && answer;
  });
  expect(readiness.text).toContain("database");
  expect((await ask(`${node.url}/healthz`)).status).toBe(200);
  await eventually(() => node.logged("signal_rejected").some(({ code }) => code === "unavailable"));

  await end();
  await eventually(async () => (await ask(`${node.url}/readyz`)).status === 200);
  expect((await node.signal(handle, { status: "SUCCESS", id: "after" })).body).toMatchObject({ state: "succeeded" });
  expect(Object.keys(await node.read(handle, "/data"))).toEqual(["before", "after"]);
}

describeWithPostgres()("a node answers 503, stays alive and recovers by itself when PostgreSQL", () => {
  it("is shut down", async () => {
    const postgres = await startPostgres();
    const url = await postgres.createDatabase();
    const [node] = await spawnNodes(url, 1);
    await expectOutage(node, postgres.shutDown, postgres.launch);
    expect(node.log()).not.toContain(new URL(url).password);
  });

  it("refuses its login, of which only the log tells the particulars", async () => {
    const url = await freshDatabase();
    const user = Object.assign(new URL(url), { username: "node_user", password: "secret" });
    await queryAt(url, "CREATE ROLE node_user SUPERUSER LOGIN PASSWORD 'secret'");
    const [node] = await spawnNodes(user.href, 1);
    const handle = await node.create();
    async function lockOut() {
      await queryAt(url, "ALTER ROLE node_user NOLOGIN");
      await queryAt(url, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'node_user'");
      await eventually(async () => (await node.signal(handle)).body.detail === "PostgreSQL refuses the login.");
      expect((await ask(`${node.url}/readyz`)).text).not.toContain("node_user");
      await eventually(() => node.log().includes("node_user"));
    }
    await expectOutage(node, lockOut, () => queryAt(url, "ALTER ROLE node_user LOGIN"));
  });

  it("hangs", async () => {
    const proxy = await startProxy(await freshDatabase());
    const [node] = await spawnNodes(proxy.url, 1);
    await expectOutage(node, proxy.hang, proxy.mend);
  });
});

describeWithPostgres()("a node whose PostgreSQL hangs", () => {
  it("still stops when told to", async () => {
    const proxy = await startProxy(await freshDatabase());
    const [node] = await spawnNodes(proxy.url, 1);
    await node.create();
    proxy.hang();
    expect((await node.stop()).code).toBe(0);
  });
});

describeWith("prlimit")("a server answers 503, stays alive and recovers by itself when its SQLite file", () => {
  it("cannot be written to, as on a full disk", async () => {
    const server = await spawnServer();
    const limitFiles = (bytes: string) => run("prlimit", [`--pid=${server.pid()}`, `--fsize=${bytes}:`]);
    await expectOutage(
      server,
      () => limitFiles("0"),
      () => limitFiles("unlimited"),
    );
  });

  it("is locked by another program", async () => {
    const server = await spawnServer();
    const other = new BetterSqlite(join(server.dataFolder, "waitcond.db"));
    await expectOutage(
      server,
      () => other.exec("BEGIN IMMEDIATE"),
      () => other.close(),
    );
  });
});

it("refuses to start a second server on one SQLite file", async () => {
  const first = await spawnServer();
  await expect(spawnServer({ WAITCOND_DATA_DIR: first.dataFolder })).rejects.toThrow(
    "Another waitcond server is using",
  );
  expect((await first.signal(await first.create())).status).toBe(200);
});
