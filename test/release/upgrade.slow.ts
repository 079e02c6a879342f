// The rest of an upgrade from the real release 0.1.0: its engines, a large database, a kill, and going back.
//
//   npm run test:slow -- upgrade
import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { jest } from "@jest/globals";
import { Client } from "../../src/client/index.js";
import { queryBehind } from "../support/database.js";
import { replacing } from "../support/files.js";
import { describeWithPostgres, freshDatabase, queryAt } from "../support/postgres.js";
import { eventually, run, scratchFile, scratchFolder, start } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { bin, spawnServer } from "../support/server.js";
import { describeWithTofu, EXAMPLES, stackOf } from "../terraform/support.js";
import { dashCurl, machine, powershell, until, wrap } from "../userdata/machine.js";
import { savedBy } from "./frozen.js";
import { describeWithOldRelease, KINDS, newSettings, oldPath, spawnOldServer, startOldCli } from "./old.js";

jest.setTimeout(900_000);

const LARGE_HANDLES = Number(process.env.LARGE_HANDLES ?? 20_000);

const PLAYBOOK = `
- hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - waitcond.waitcond.handle: { name: web, expect: [web-1] }
    - waitcond.waitcond.wait: { name: web }
`;

const toStorage = (settings: Record<string, string>) => ({
  databaseUrl: settings.WAITCOND_DATABASE_URL,
  dataFolder: settings.WAITCOND_DATA_DIR,
});

/** Copies the one handle that there is, with its signals and events. */
async function multiply(storage: ReturnType<typeof toStorage>) {
  const copies = `WITH RECURSIVE copies (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < ${LARGE_HANDLES})`;
  const tables = {
    handles: { pk: "n", id: "substr(id, 9) || (10000000 + n)", name: "name || n" },
    tokens: { handle_pk: "n", id: "id || n" },
    expected: { handle_pk: "n" },
    signals: { handle_pk: "n" },
    events: { handle_pk: "n" },
  };
  for (const [table, changed] of Object.entries(tables)) {
    const columns = Object.keys((await queryBehind(storage, `SELECT * FROM ${table} LIMIT 1`))[0]);
    const values = columns.map((column) => changed[column] ?? column);
    await queryBehind(storage, `INSERT INTO ${table} (${columns}) ${copies} SELECT ${values} FROM copies, ${table}`);
  }
  await queryBehind(storage, "ANALYZE");
}

/** Whether a migration has changed data, and not yet committed. */
async function isMidway({ databaseUrl, dataFolder }: ReturnType<typeof toStorage>) {
  if (databaseUrl === undefined) return statSync(join(dataFolder, "waitcond.db-wal")).size > 1_000_000;
  const writing = "SELECT FROM pg_locks WHERE relation = 'events'::regclass AND mode = 'RowExclusiveLock'";
  return (await queryAt(databaseUrl, writing)).length > 0;
}

describeWithOldRelease("release 0.1.0", () => {
  describe.each(KINDS)("on %s", (kind) => {
    describeWithTofu("its OpenTofu modules", () => {
      it("finish an apply that the upgrade interrupts, plan nothing, and replace a machine", async () => {
        const settings = await newSettings(kind);
        const old = await spawnOldServer(settings);
        const stack = await stackOf(old, "test/release/0.1.0/terraform/example");
        const upgraded = join(scratchFolder(), "upgraded");
        const held = `for n in $(seq 3000); do [ -e ${upgraded} ] && break; sleep 0.1; done\n      waitcond-data "joined`;
        stack.write("main.tf", replacing(stack.read("main.tf"), { 'waitcond-data "joined': held }));
        const applying = stack.apply();
        const hasWorkers = async () =>
          (await old.ok("GET", "/v1/handles?prefix=workers&state=pending")).items.some((each) => each.started_at);
        await Promise.race([applying, eventually(hasWorkers, 300_000)]);
        await old.untilWaiting(applying);

        await old.stop();
        const server = await spawnServer(settings);
        writeFileSync(upgraded, "");
        const { reports } = await applying;
        expect(reports.worker2).toBe(`joined with ${reports.control}`);
        await stack.expectEmptyPlan();
        stack.set({ workers: ["worker1", "worker3"] });
        expect((await stack.apply()).reports).toMatchObject({ control: reports.control, worker3: reports.worker2 });
        await stack.expectEmptyPlan();
        await stack.destroy();
        await server.stop();
      });
    });

    describeWith("/usr/bin/ansible-playbook")("its Ansible modules", () => {
      it("finish a play that the upgrade interrupts, and then change nothing", async () => {
        const settings = await newSettings(kind);
        const old = await spawnOldServer(settings);
        const env = { ...old.env, ANSIBLE_HOME: scratchFolder(), LC_ALL: "C.UTF-8" };
        const installing = ["collection", "install", "--offline", oldPath("integrations/ansible")];
        expect(await run("/usr/bin/ansible-galaxy", installing, { env })).toMatchObject({ code: 0 });
        const play = () => run("/usr/bin/ansible-playbook", [scratchFile("site.yml", PLAYBOOK)], { env });
        const playing = play();
        await old.untilWaiting(playing);
        const web = await old.read({ name: "web" });

        await old.stop();
        const server = await spawnServer(settings);
        await server.signal(web, { status: "SUCCESS", id: "web-1" });
        expect(await playing).toMatchObject({ code: 0 });
        expect(await play()).toMatchObject({ code: 0, stdout: expect.stringContaining("changed=0") });
        await server.stop();
      });
    });

    describeWith(
      "pwsh",
      "dash",
      "curl",
    )("its userdata", () => {
      it("reports successes and failures, in sh and in PowerShell", async () => {
        const settings = await newSettings(kind);
        const old = await spawnOldServer(settings);
        const handle = await old.create({ count: 2, max_failures: 2, strict: true });
        const scripts = [
          [dashCurl, "sh-good", `waitcond-data --json '{"port": 80}'`],
          [dashCurl, "sh-bad", "waitcond-stage disks; echo no disk; exit 3"],
          [powershell, "ps-good", "waitcond-data @{ port = 80 }"],
          [powershell, "ps-bad", "waitcond-stage disks; 'no disk'; exit 3"],
        ] as const;
        const wrapped = await Promise.all(
          scripts.map(([{ format }, id, text]) => wrap(old, handle, text, { format, id })),
        );

        await old.stop();
        const server = await spawnServer(settings);
        await Promise.all(scripts.map(([shell], index) => machine(shell).boot(wrapped[index]).finished));
        const good = { status: "SUCCESS", data: { port: 80 } };
        const bad = {
          status: "FAILURE",
          reason: expect.stringMatching(/3.*disks/),
          log: expect.stringMatching("no disk"),
        };
        const { items } = await server.read(handle, "/signals");
        expect(Object.fromEntries(items.map((item) => [item.id, item]))).toMatchObject({
          "sh-good": good,
          "sh-bad": bad,
          "ps-good": good,
          "ps-bad": bad,
        });
        expect(await server.read(handle)).toMatchObject({ state: "succeeded", rejections: 0 });
        await server.stop();
      });
    });

    describeWithPostgres("pg_dump", "pg_restore")("its data", () => {
      it("survives a kill in the middle of the migration, for either release", async () => {
        const settings = await newSettings(kind);
        const storage = toStorage(settings);
        let old = await spawnOldServer(settings);
        const ids = Array.from({ length: 10 }, (_, number) => `web-${number}`);
        const web = await old.create({ name: "web", expect: ids, timeout: "1d" });
        for (const id of ids) await old.signal(web, { status: "PROGRESS", id, reason: "installing" });
        for (const id of ids.slice(1)) await old.signal(web, { status: "SUCCESS", id });
        await old.stop();
        await multiply(storage);

        const killed = start(process.execPath, [bin, "serve"], { env: settings });
        await eventually(() => isMidway(storage), 600_000);
        killed.child.kill("SIGKILL");
        expect((await killed.finished).stdout).not.toContain('"listening"');
        // PostgreSQL may go on with the statement before it finds its caller gone.
        old = await spawnOldServer(settings);
        expect(await old.read({ name: `web${LARGE_HANDLES}` })).toMatchObject({ state: "pending", received: 9 });
        await old.stop();

        const beganMs = performance.now();
        const upgrading = start(process.execPath, [bin, "serve"], { env: settings });
        await eventually(() => upgrading.output.stdout.includes('"listening"'), 600_000);
        const seconds = ((performance.now() - beganMs) / 1000).toFixed(1);
        process.stderr.write(`${kind} with ${LARGE_HANDLES} handles of 10 machines started in ${seconds} s\n`);
        expect((await old.read({ name: `web${LARGE_HANDLES}` }, "/fleet")).machines).toMatchObject({
          booting: 1,
          succeeded: 9,
        });
        expect((await old.signal(web, { status: "SUCCESS", id: "web-0" })).body).toMatchObject({ state: "succeeded" });
        upgrading.child.kill();
        await upgrading.finished;
      });

      it("goes back to 0.1.0 from a backup, where a machine with new userdata cannot pass for good", async () => {
        const settings = await newSettings(kind);
        let old = await spawnOldServer(settings);
        const web = await old.create({ name: "web", count: 2, max_failures: 1 });
        await old.signal(web, { status: "SUCCESS", id: "early" });
        // A token that is made after the backup would just be refused.
        await old.ok("PUT", "/v1/handles/web/tokens/new");
        const backup = join(scratchFolder(), "before");
        const backingUp =
          kind === "SQLite"
            ? startOldCli(["backup", backup], { env: settings }).finished
            : run("pg_dump", ["--format=custom", `--file=${backup}`, settings.WAITCOND_DATABASE_URL]);
        expect(await backingUp).toMatchObject({ code: 0 });
        await old.stop();

        const server = await spawnServer(settings);
        const host = machine(dashCurl);
        const booting = host.boot(await wrap(server, web, until("restored"), { id: "new" }));
        await eventually(async () => (await server.read(web, "/machines?state=booting")).items.length === 1);
        await server.stop();
        await expect(spawnOldServer(settings)).rejects.toThrow("knows only up to 3");

        if (kind === "SQLite") {
          mkdirSync((settings.WAITCOND_DATA_DIR = join(scratchFolder(), "restored")));
          await run("install", ["-m", "600", backup, join(settings.WAITCOND_DATA_DIR, "waitcond.db")]);
        } else {
          settings.WAITCOND_DATABASE_URL = await freshDatabase();
          expect(await run("pg_restore", [`--dbname=${settings.WAITCOND_DATABASE_URL}`, backup])).toMatchObject({
            code: 0,
          });
        }
        old = await spawnOldServer(settings);
        writeFileSync(host.path("restored"), "");
        await booting.finished;
        expect((await old.read(web, "/signals?id=new")).items).toMatchObject([
          { status: "FAILURE", reason: expect.stringMatching(/refused/) },
        ]);
        expect((await old.signal(web, { status: "SUCCESS", id: "late" })).body).toMatchObject({ state: "succeeded" });
        await old.stop();
      });
    });

    it("has every command work on the present server", async () => {
      const settings = await newSettings(kind);
      await (await spawnOldServer(settings)).stop();
      const server = await spawnServer(settings);
      // The timeline gets types of event that 0.1.0 does not know.
      await server.signal(await server.create({ name: "leader" }), { status: "SUCCESS", data: "token" });
      const web = await server.create({ name: "web", count: 2, reads: ["leader"] });
      await server.readData(web, "leader");
      await server.beat(web, "id=web-1", "output");
      await server.signal(web, "{broken");
      await server.ok("POST", "/v1/handles/web/revoke");

      const lines = [
        ["create db --expect db-1,db-2 --timeout 10m --label tier=db", /curl/],
        [`userdata db ${scratchFile("boot.sh", "#!/bin/sh\ntrue\n")} --id db-1`, /^#!\/bin\/sh/],
        ["token db db-1", /curl/],
        ["signal db --id db-1 --data-text 10.0.0.1", /1 of 2/],
        ["signal db --id db-2 --exit-code 3", /failed/i],
        ["wait db --timeout 1m", /db-2/, 1],
        ["forget db db-2", /db-2/],
        ["start db", /db/],
        ["update db --timeout 20m", /db/],
        ["signal db --id db-2", /2 of 2/],
        ["wait db --timeout 1m", /succeeded/i],
        ["data db db-1", /^10.0.0.1$/m],
        ["list --label tier=db", /db +succeeded/i],
        ["signals db", /db-2/],
        ["reset db", /db/],
        ["cancel db --reason unneeded", /cancelled/i],
        ["delete db", /db/],
        ["show web", /invalid_json/],
        ["events web", /invalid_json/],
        ["wait web --timeout 1", /invalid_json/, 124],
        ["rejections web", /invalid_json/],
        ["key create deploy --role write", /\w{16}/],
        ["key list", /deploy/],
        ["key delete deploy", /deploy/],
        ["key rotate-signing", /key/],
        [`webhook put engine ${server.url}/nothing`, /whsec_/],
        ["webhook list", /engine/],
        ["webhook show engine", /handle.failed/],
        ["webhook deliveries engine", /deliver/i],
        ["webhook delete engine", /engine/],
        ["whoami", /admin/],
      ] as const;
      const [seen, wanted] = [[], []];
      for (const [line, pattern, code = 0] of lines) {
        const result = await startOldCli(line.split(" "), { env: server.env }).finished;
        const printed = result.stdout + result.stderr;
        seen.push([line, result.code, printed, /undefined|NaN|\[object/.test(printed)]);
        wanted.push([line, code, expect.stringMatching(pattern), false]);
      }
      expect(seen).toEqual(wanted);
      const commands = savedBy("0.1.0", "surface").flatMap(
        (fact) => /^waitcond ([a-z][a-z-]*(?: [a-z][a-z-]*)?)$/.exec(fact)?.[1] ?? [],
      );
      const untried = commands.filter((command) => !lines.some(([line]) => `${line} `.startsWith(`${command} `)));
      expect(untried).toEqual(["serve", "backup", "copy"]);
      await server.stop();
    });
  });

  describeWithTofu("as the server of present programs", () => {
    it("lets none of them pass a wait", async () => {
      const old = await spawnOldServer(await newSettings("SQLite"));
      await old.signal(await old.create({ name: "done" }));
      for (const line of ["create done", "wait done", `userdata done ${scratchFile("boot.sh", "#!/bin/sh\ntrue\n")}`])
        expect(await run(process.execPath, [bin, ...line.split(" ")], { env: old.env })).toMatchObject({
          code: 2,
          stdout: "",
        });
      const client = new Client({ url: old.url, apiKey: old.env.WAITCOND_API_KEY });
      await expect(client.wait("done")).rejects.toMatchObject({ transient: false });
      expect(await (await stackOf(old, `${EXAMPLES}/local`)).failedApply()).toContain("older than the provider");
      await old.stop();
    });
  });
});
