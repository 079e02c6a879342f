// The real release 0.1.0 is upgraded while it is in use. upgrade.slow.ts has the engines, large data and going back.
import { writeFileSync } from "node:fs";
import { jest } from "@jest/globals";
import { Webhook } from "standardwebhooks";
import { apiAt, ask } from "../support/api.js";
import { importNatively } from "../support/native.js";
import { describeWithPostgres, queryAt, startPgBouncer } from "../support/postgres.js";
import { eventually, freePort, onFinish, run } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { startReceiver } from "../support/receiver.js";
import { bin, spawnServer } from "../support/server.js";
import { startFront } from "../userdata/front.js";
import { dashCurl, machine, needs, powershell, prepare, until, wrap } from "../userdata/machine.js";
import { describeWithOldRelease, KINDS, newSettings, oldPath, spawnOldServer, startOldCli } from "./old.js";

jest.setTimeout(180_000);

/** curl_cli's options may change with a release. */
const pickCredentials = ({ token, endpoint, signal_url }) => ({ token, endpoint, signal_url });

const LOCKS_AWAITED = `SELECT FROM pg_locks JOIN pg_database ON database = oid WHERE datname = current_database() AND NOT granted`;

const spawnBeside = async (settings: Record<string, string>) =>
  spawnServer({ ...settings, WAITCOND_LISTEN: `127.0.0.1:${await freePort()}` });

describeWithOldRelease("release 0.1.0", () => {
  describeWithPostgres("curl", "dash")("in use", () => {
    it.each(KINDS)("is replaced on %s, and its waiters, machines, keys and webhooks go on", async (kind) => {
      const settings = await newSettings(kind);
      const old = await spawnOldServer(settings);
      let isReceiving = false;
      const receiver = await startReceiver(0, () => (isReceiving ? 204 : 500));
      const { secret } = await old.ok("PUT", "/v1/webhooks/engine", {
        url: receiver.url,
        events: ["handle.succeeded", "handle.failed"],
      });
      const { key } = await old.ok("POST", "/v1/keys", { name: "deploy", role: "write" });
      const broken = await old.create({ name: "broken" });
      await old.signal(broken, { exit_code: 3, id: "db", reason: "disk full" });
      const web = await old.create({ name: "web", expect: ["web-1", "web-2", "web-3"] });
      const bound = await old.ok("PUT", "/v1/handles/web/tokens/web-2");
      await old.signal(web, { status: "SUCCESS", id: "web-3", data: "early" });

      const host = machine(dashCurl);
      const script = `waitcond-stage installing\n${until("upgraded")}\nwaitcond-data late`;
      const booting = host.boot(await wrap(old, web, script, { id: "web-1" }));
      await eventually(async () => (await old.read(web)).reason.includes("installing"));

      const { Client } = await importNatively(oldPath("dist/client/index.js"));
      const abandon = new AbortController();
      onFinish(() => abandon.abort());
      const byClient = new Client({ url: old.url, apiKey: key }).wait("web", { signal: abandon.signal });
      // A test that fails earlier must not leave the abort unhandled.
      byClient.catch(() => undefined);
      const byCommand = startOldCli(["wait", "web"], { env: { ...old.env, WAITCOND_API_KEY: key } }).finished;
      const retries = "-fsS --retry 100 --retry-delay 1 --retry-all-errors".split(" ");
      const byCurl = run("curl", [
        ...retries,
        "-H",
        `Authorization: Bearer ${key}`,
        `${old.url}/v1/handles/web/result`,
      ]);
      await old.untilParked(3);
      await eventually(() => receiver.requests.length > 0);

      expect(await old.stop()).toMatchObject({ code: 0 });
      const refused = receiver.requests.length;
      isReceiving = true;
      const server = await spawnServer(settings);
      const asDeploy = apiAt(server.url, key);
      expect(await asDeploy.read(web)).toMatchObject({ ...pickCredentials(web), deadline: web.deadline, received: 1 });
      expect(await asDeploy.read(broken)).toMatchObject({ ...pickCredentials(broken), state: "failed" });
      expect(await asDeploy.ok("PUT", "/v1/handles/web/tokens/web-2")).toMatchObject(pickCredentials(bound));

      expect(await run("sh", ["-c", bound.curl_cli])).toMatchObject({ code: 0 });
      writeFileSync(host.path("upgraded"), "");
      expect(await booting.finished).toMatchObject({ code: 0 });
      expect(await byClient).toMatchObject({ state: "succeeded", received: 3, rejections: 0 });
      expect(await byCommand).toMatchObject({ code: 0 });
      expect(JSON.parse((await byCurl).stdout).data).toEqual({ "web-1": "late", "web-2": null, "web-3": "early" });

      const listDelivered = () =>
        receiver.requests.slice(refused).map(({ body, headers }) => new Webhook(secret).verify(body, headers).type);
      await eventually(() => listDelivered().length >= 2);
      expect(listDelivered().sort()).toEqual(["handle.failed", "handle.succeeded"]);
      expect(server.logged("fault")).toEqual([]);
      await server.stop();
    });
  });

  it("is named as too old by the present command, which tells of no wrong result", async () => {
    const old = await spawnOldServer(await newSettings("SQLite"));
    await old.create({ name: "web" });
    for (const command of ["create", "wait", "show", "machines", "cancel", "start", "reset"]) {
      const result = await run(process.execPath, [bin, command, "web"], { env: old.env });
      expect([command, result]).toEqual([
        command,
        { code: 2, stdout: "", stderr: expect.stringContaining("older than this client") },
      ]);
    }
    await old.stop();
  });

  for (const kind of [dashCurl, powershell]) {
    describeWith(...needs(kind))(`when it gets a beat from ${kind.name}`, () => {
      it("reads no signal in that beat, whatever the machine prints", async () => {
        const front = await startFront();
        const { host, userdata } = await prepare(front.server, kind, "echo booting");
        await host.boot(userdata).finished;
        const beat = front.requests.find(({ url }) => url.includes("/beat?"));

        const old = await spawnOldServer(await newSettings("SQLite"));
        const handle = await old.create({ fail_on_malformed: true });
        const codes = new Set();
        for (const output of ["", "ok", "error\n", "exit_code=1", '{"status": "failed"}', "status=SUCCESS"])
          codes.add((await old.beat(handle, beat.url.split("?")[1], output)).body.code);
        codes.add((await old.readData(handle, "leader?id=a&timeout=0")).body.code);
        expect(codes).toEqual(new Set(["bad_http", "method_not_allowed"]));
        expect(await old.read(handle)).toMatchObject({ state: "pending", received: 0, failures: 0 });
        await old.stop();
      });
    });
  }

  describeWithPostgres("pgbouncer")("as a node that still runs after the migration", () => {
    it.each(["directly", "through PgBouncer"])("changes nothing %s, and says why", async (way) => {
      const settings = await newSettings("PostgreSQL");
      if (way !== "directly")
        settings.WAITCOND_DATABASE_URL = (await startPgBouncer(settings.WAITCOND_DATABASE_URL)).url;
      const old = await spawnOldServer(settings);
      const web = await old.create({ name: "web" });
      const parked = old.read(web, "/wait?timeout=600");
      await old.untilParked(1);
      const node = await spawnBeside(settings);

      const answers = [
        // By the rules of 0.1.0, the first is a success and the second is no failure.
        await old.signal(web, "{}"),
        await old.signal(web, "{status:FAILURE}"),
        await old.signal(web, { status: "FAILURE" }),
        await old.signal({ endpoint: "/signal/nothing", token: "" }),
        await old.beat(web, "id=web-1", "failed"),
        await old.readData(web, "leader"),
        await old.api("PUT", "/v1/handles/other"),
        await old.api("POST", "/v1/handles/web/reset"),
        await old.api("DELETE", "/v1/handles/web"),
        await old.api("PUT", "/v1/handles/web/tokens/web-1"),
        await old.api("POST", "/v1/keys", { name: "deploy", role: "write" }),
        await old.api("POST", "/v1/signing-keys"),
        await old.api("PUT", "/v1/webhooks/engine", { url: node.url }),
        await ask(`${old.url}/readyz`),
      ];
      const refusal = [503, expect.stringContaining("newer waitcond has migrated")];
      expect(answers.map(({ status, body }) => [status, body.detail])).toEqual(answers.map(() => refusal));
      expect(await node.read(web)).toMatchObject({ state: "pending", generation: 1, failures: 0, rejections: 0 });

      await node.signal(web, { status: "FAILURE", reason: "disk full" });
      expect(await parked).toMatchObject({ state: "failed" });
      expect(await old.stop()).toMatchObject({ code: 0 });
      await expect(spawnOldServer(settings)).rejects.toThrow("knows only up to 3");
      await node.stop();
    });

    it("loses no signal that it answered, and keeps no new node from starting", async () => {
      const settings = await newSettings("PostgreSQL");
      const old = await spawnOldServer(settings);
      const web = await old.create({ count: 100_000 });
      const [answered, statuses] = [[], new Set()];
      async function keepSignalling(sender: number) {
        for (let number = 0; number < 5000; number++) {
          const { status, body } = await old.signal(web, { status: "SUCCESS", id: `${sender}-${number}` });
          statuses.add(status);
          if (status !== 200) return;
          answered.push(body.id);
        }
      }
      const sending = Promise.all([1, 2, 3, 4].map(keepSignalling));
      await eventually(() => answered.length > 20);
      const node = await spawnBeside(settings);
      await sending;

      expect(statuses).toEqual(new Set([200, 503]));
      expect((await node.read(web)).received).toBe(answered.length);
      expect(await queryAt(node.databaseUrl, "SELECT succeeded::int FROM handles")).toEqual([
        { succeeded: answered.length },
      ]);
      await Promise.all([old.stop(), node.stop()]);
    });

    it("cannot fail the migration by a deadlock", async () => {
      const settings = await newSettings("PostgreSQL");
      await (await spawnOldServer(settings)).stop();
      const url = settings.WAITCOND_DATABASE_URL;
      const { default: pg } = await importNatively("pg");
      const holder = new pg.Client({ connectionString: url });
      await holder.connect();
      onFinish(() => holder.end());
      // The migration is to be the one that finds the deadlock.
      await holder.query(`ALTER DATABASE ${holder.database} SET deadlock_timeout = '2s'`);
      await holder.query("SET deadlock_timeout = '20s'; BEGIN; SELECT FROM rejections");
      const starting = spawnServer(settings);
      await eventually(async () => (await holder.query(LOCKS_AWAITED)).rowCount > 0);
      await holder.query("SELECT FROM handles; COMMIT");
      await (await starting).stop();
    });
  });
});
