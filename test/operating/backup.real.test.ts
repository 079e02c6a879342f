import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { delimiter, join } from "node:path";
import BetterSqlite from "better-sqlite3";
import { apiAt } from "../support/api.js";
import { eventually, run, scratchFolder } from "../support/processes.js";
import { bin, spawnServer, startServer, type Server, type SpawnedServer } from "../support/server.js";
import { codeBlocks, replacing } from "../support/files.js";

/** Runs the commands under a heading of the manual, with its folders changed. */
async function follow(heading: string, dataFolder: string, backups: string) {
  const [commands] = codeBlocks("docs/backups.md")[heading];
  const script = replacing(commands, { "/var/lib/waitcond": dataFolder, "/var/backups/waitcond": backups });
  const cwd = scratchFolder();
  symlinkSync(bin, join(cwd, "waitcond"));
  const ran = await run("sh", ["-ec", script], { cwd, env: { PATH: cwd + delimiter + process.env.PATH } });
  expect(ran).toMatchObject({ code: 0, stderr: "" });
}

describe("a backup taken under load, as the manual says,", () => {
  const secret = { WAITCOND_SECRET: "the secret of this test" };
  const backups = scratchFolder();
  let server: SpawnedServer, fleet, idle, later, key: string, before: string[];

  beforeAll(async () => {
    server = await spawnServer(secret);
    [fleet, idle] = [await server.create({ count: 100_000 }), await server.create({ count: 2 })];
    ({ key } = await server.ok("POST", "/v1/keys", { name: "ci", role: "write" }));
    const acknowledged: string[] = [];
    let isLoaded = true;
    const senders = Array.from({ length: 2 }, async (_, sender) => {
      for (let number = 0; isLoaded && number < 40_000; number++) {
        const { status, body } = await server.signal(fleet, {
          status: "SUCCESS",
          id: `${sender}-${number}`,
          data: "x".repeat(500),
        });
        expect(status).toBe(200);
        acknowledged.push(body.id);
      }
    });
    await eventually(() => acknowledged.length > 100);
    before = [...acknowledged];
    await follow("Backup", server.dataFolder, backups);
    isLoaded = false;
    await Promise.all(senders);
    expect(acknowledged.length).toBeGreaterThan(before.length);
    later = await server.create();
    await server.stop("SIGKILL");
  });

  async function expectRestored(restored: Server | SpawnedServer) {
    const client = apiAt(restored.url, key);
    const ids = Object.keys(await client.read(fleet, "/data"));
    expect(ids).toEqual(expect.arrayContaining(before));
    expect(await client.read(fleet)).toMatchObject({ received: ids.length, token: fleet.token });
    expect((await client.signal(idle)).body).toMatchObject({ counted: true, received: 1 });
    expect((await client.api("GET", `/v1/handles/${later.name}`)).status).toBe(404);
    await restored.stop();
  }

  it("is one file that only its owner can read", () => {
    expect(readdirSync(backups)).toEqual(["monday.db"]);
    expect(statSync(join(backups, "monday.db")).mode & 0o777).toBe(0o600);
  });

  it("restores over a killed server's files, with every earlier signal, token and key", async () => {
    expect(statSync(join(server.dataFolder, "waitcond.db-wal")).size).toBeGreaterThan(0);
    await follow("Restore", server.dataFolder, backups);
    await server.launch();
    await server.ok("GET", "/v1/whoami");
    await expectRestored(server);
  });

  it("restores into a new folder, given the secret", async () => {
    const folder = { WAITCOND_DATA_DIR: scratchFolder() };
    await follow("Restore", folder.WAITCOND_DATA_DIR, backups);
    await expect(startServer(folder)).rejects.toThrow("WAITCOND_SECRET is not set");
    await expectRestored(await startServer({ ...folder, ...secret }));
  });
});

describe("waitcond backup", () => {
  let server: Server;
  const backup = (args: string[], options = {}) =>
    server.cli(["backup", "--data-dir", server.dataFolder, ...args], options);
  const refused = (words: string) => ({ code: 2, stdout: "", stderr: expect.stringContaining(words) });

  beforeAll(async () => {
    server = await startServer();
    await server.signal(await server.create(), { status: "SUCCESS", data: "x".repeat(900_000) });
    await server.stop();
  });

  it("reads a stopped server, and says what it wrote", async () => {
    const cwd = scratchFolder();
    const file = join(cwd, "it's a backup.db");
    const { stdout } = await backup(["it's a backup.db", "--json"], { cwd });
    expect(JSON.parse(stdout)).toEqual({ file, bytes: statSync(file).size, handles: 1, signals: 1 });
    expect((await backup(["b.db"], { cwd })).stdout).toBe(`Backed up 1 handle and 1 signal to ${cwd}/b.db\n`);
  });

  it("replaces no file, folder or link", async () => {
    const cwd = scratchFolder();
    writeFileSync(join(cwd, "file"), "precious");
    mkdirSync(join(cwd, "folder"));
    symlinkSync("nowhere", join(cwd, "link"));
    for (const name of ["file", "folder", "link", join(server.dataFolder, "waitcond.db")])
      expect(await backup([name], { cwd })).toEqual(refused("exists already"));
    expect(readFileSync(join(cwd, "file"), "utf8")).toBe("precious");
    expect(readdirSync(cwd)).toEqual(["file", "folder", "link"]);
  });

  it("gives a name to one alone of several that race for it", async () => {
    const cwd = scratchFolder();
    const runs = await Promise.all([1, 2, 3, 4].map(() => backup(["a.db"], { cwd })));
    expect(runs.map(({ code }) => code).sort()).toEqual([0, 2, 2, 2]);
    expect(readdirSync(cwd)).toEqual(["a.db"]);
  });

  it("removes what a killed backup left, but nothing of a running one or of another program", async () => {
    const [cwd, data] = [scratchFolder(), scratchFolder()];
    copyFileSync(join(server.dataFolder, "waitcond.db"), join(data, "waitcond.db"));
    // While its database is locked, a backup stays at its beginning for long enough to be stopped there.
    const holder = new BetterSqlite(join(data, "waitcond.db")).exec("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE");
    const listFiles = (name: string) => readdirSync(cwd).filter((file) => file.startsWith(name));
    async function interrupt(name: string, signal: NodeJS.Signals) {
      const started = server.startCli(["backup", "--data-dir", data, name], { cwd });
      await eventually(() => listFiles(name).some((file) => file.endsWith(".partial")));
      started.child.kill(signal);
      return started;
    }
    const paused = await interrupt("running.db", "SIGSTOP");
    await (
      await interrupt("killed.db", "SIGKILL")
    ).finished;
    holder.close();
    writeFileSync(join(cwd, "other.db.0123abcd.partial"), "");
    const kept = [...listFiles("other"), ...listFiles("running")];

    expect((await backup(["next.db"], { cwd })).code).toBe(0);
    expect(readdirSync(cwd)).toEqual(["next.db", ...kept]);
    paused.child.kill("SIGCONT");
    expect((await paused.finished).code).toBe(0);
    expect(listFiles("running")).toEqual(["running.db"]);
  });

  it("leaves nothing when it runs out of room", async () => {
    const cwd = scratchFolder();
    const limited = ["-c", 'ulimit -f 200; exec "$@"', "sh", process.execPath, bin];
    const ran = await run("sh", [...limited, "backup", "--data-dir", server.dataFolder, "a.db"], { cwd });
    expect(ran).toEqual(refused("Cannot back up"));
    expect(readdirSync(cwd)).toEqual([]);
  });

  it("leaves nothing when the database is damaged", async () => {
    const [cwd, damaged] = [scratchFolder(), scratchFolder()];
    writeFileSync(join(damaged, "waitcond.db"), readFileSync(join(server.dataFolder, "waitcond.db")).fill(7, 8192));
    expect(await backup(["--data-dir", damaged, "a.db"], { cwd })).toEqual(refused("malformed"));
    expect(readdirSync(cwd)).toEqual([]);
  });

  it.each([
    ["PostgreSQL", ["a.db"], { WAITCOND_DATABASE_URL: "postgres://db.example/waitcond" }, "Use pg_dump"],
    ["no database", ["--data-dir", ".", "a.db"], {}, "WAITCOND_DATA_DIR (--data-dir) must be a server's data folder"],
    ["a missing folder", ["missing/a.db"], {}, "There is no folder"],
    ["standard output", ["-"], {}, "cannot go to standard output"],
  ])("names the cause with %s", async (_, args, env, words) => {
    const cwd = scratchFolder();
    expect(await backup(args, { cwd, env })).toEqual(refused(words));
    expect(readdirSync(cwd)).toEqual([]);
  });

  it("does not take a name that SQLite would read as a journal", async () => {
    const journal = join(server.dataFolder, "waitcond.db-journal");
    expect(await backup([journal])).toEqual(refused("journal"));
    expect(existsSync(journal)).toBe(false);
  });
});
