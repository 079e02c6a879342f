// A primary with a real synchronous standby, which stops and comes back.
import { postgresAt, put, storedIds } from "../store/support.js";
import { ask } from "../support/api.js";
import { postgresSettings } from "../support/database.js";
import { describeWithPostgres, queryAt, startPostgres, startStandby } from "../support/postgres.js";
import { eventually } from "../support/processes.js";
import { spawnServer } from "../support/server.js";

const CONNECTIONS_PER_NODE = 12;
const READS_AT_ONCE = 4;
const AWAY = "PostgreSQL's synchronous standby does not confirm commits.";

async function startPair() {
  const primary = await startPostgres(["wal_keep_size=64MB"]);
  const url = await primary.createDatabase();
  const standby = await startStandby(primary.url);
  await queryAt(primary.url, "ALTER SYSTEM SET synchronous_standby_names = '*'");
  await queryAt(primary.url, "SELECT pg_reload_conf()");
  await eventually(async () => (await queryAt(url, "SELECT FROM pg_stat_replication WHERE sync_state = 'sync'"))[0]);

  const listBackends = async (where = "true") =>
    (await queryAt(url, `SELECT pid FROM pg_stat_activity WHERE application_name = 'waitcond' AND ${where}`)).map(
      ({ pid }) => pid,
    );
  const awaitStuck = () => eventually(async () => (await listBackends("wait_event = 'SyncRep'"))[0]);
  const awaitEnd = (pid: number) => eventually(async () => !(await listBackends()).includes(pid));
  return { url, standby, listBackends, awaitStuck, awaitEnd };
}

describeWithPostgres()("while the synchronous standby is away", () => {
  it.concurrent(
    "ends a commit, and no node tells of it until the standby has it",
    async () => {
      const { url, standby, listBackends, awaitStuck, awaitEnd } = await startPair();
      const settings = postgresSettings(url);
      const nodes = [await spawnServer(settings), await spawnServer(settings)];
      const signal = { id: "a", status: "SUCCESS" };
      const handle = await nodes[0].create();
      await standby.shutDown();

      const first = nodes[0].signal(handle, signal);
      const stuck = await awaitStuck();
      expect((await first).status).toBe(503);
      await awaitEnd(stuck);
      for (const node of nodes) {
        const retries = Array.from({ length: 20 }, () => [
          node.signal(handle, signal),
          node.api("POST", "/v1/handles"),
        ]);
        const others = [node.api("GET", `/v1/handles/${handle.name}/result`), ask(`${node.url}/readyz`)];
        for (const { status, body } of await Promise.all([...retries.flat(), ...others]))
          expect([status, body.detail]).toEqual([503, expect.stringContaining(AWAY)]);
      }
      expect((await listBackends()).length).toBeLessThanOrEqual(nodes.length * CONNECTIONS_PER_NODE);

      await standby.launch();
      await eventually(async () => (await nodes[1].signal(handle, signal)).status === 200);
      const onStandby = new URL(new URL(url).pathname, standby.url).href;
      await eventually(async () => (await queryAt(onStandby, "SELECT FROM signals")).length === 1);
      expect(await eventually(() => nodes[0].read(handle))).toMatchObject({ state: "succeeded", received: 1 });
      for (const node of nodes) expect(node.logged("fault")).toEqual([]);
    },
    120_000,
  );

  it.concurrent(
    "ends the commit of a node that has gone, and starts no node",
    async () => {
      const { url, standby, awaitStuck, awaitEnd } = await startPair();
      const node = await spawnServer(postgresSettings(url));
      await standby.shutDown();
      const creating = node.create().catch(() => undefined);
      const stuck = await awaitStuck();
      await node.stop("SIGKILL");
      await creating;
      await expect(postgresAt(url)).rejects.toThrow(`Cannot open the database. ${AWAY}`);
      await awaitEnd(stuck);
    },
    120_000,
  );

  it.concurrent(
    "gives no read of an ended commit on a node that was too busy to see it wait",
    async () => {
      const { url, standby } = await startPair();
      const [writer, busy] = [await postgresAt(url), await postgresAt(url)];
      let isBusy = true;
      const crowd = Array.from({ length: READS_AT_ONCE }, () =>
        busy
          .read(async (sql) => {
            while (isBusy) await sql.query("SELECT pg_sleep(0.1)");
          })
          .catch(() => undefined),
      );
      await standby.shutDown();
      await expect(put(writer, "a")).rejects.toThrow(AWAY);
      const reading = storedIds(busy);
      isBusy = false;
      await expect(reading).rejects.toThrow(AWAY);
      await Promise.all(crowd);
      await standby.launch();
      expect(await eventually(() => storedIds(busy))).toEqual(["a"]);
    },
    120_000,
  );

  it.concurrent.each([
    ["a write", (database) => put(database, "a")],
    ["a write that changes nothing", (database) => database.write((sql) => sql.now())],
  ])(
    "does not take %s for stored when an operator cancels its wait",
    async (_, write) => {
      const { url, standby, awaitStuck } = await startPair();
      const database = await postgresAt(`${url}?options=-c%20client_min_messages=error`);
      await standby.shutDown();
      const outcome = write(database).catch(({ message }) => message);
      await queryAt(url, "SELECT pg_cancel_backend($1)", [await awaitStuck()]);
      expect(await outcome).toBe(AWAY);
      await expect(database.read((sql) => sql.now())).rejects.toThrow(AWAY);
    },
    120_000,
  );
});
