// Real PostgreSQL on loopback. One server serves a whole run; a test that stops or reconfigures one starts its own.
import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chownSync, existsSync, readdirSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { importNatively } from "./native.js";
import { eventually, freePort, onFinish, scratchFolder } from "./processes.js";
import { describeUnlessMissing, findProgram } from "./programs.js";

const DEBIAN = "/usr/lib/postgresql";
export const initdb = findProgram(
  "initdb",
  existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin")) : [],
);

/** `describeWithPostgres()("title", …)`, with the names of any other programs that the tests need. */
export const describeWithPostgres = (...others) =>
  describeUnlessMissing([...(initdb ? [] : ["PostgreSQL"]), ...others.filter((name) => !findProgram(name))]);

/** A scratch folder, and the options to run a program in it. PostgreSQL and PgBouncer refuse to run as root. */
export function unprivileged() {
  const cwd = scratchFolder();
  if (process.getuid() !== 0) return { cwd };
  const [uid, gid] = ["-u", "-g"].map((flag) => Number(execFileSync("id", [flag, "nobody"])));
  chownSync(cwd, uid, gid);
  return { cwd, uid, gid };
}

/** One statement on a connection of its own. */
export async function queryAt(url, text, values) {
  const { default: pg } = await importNatively("pg");
  const client = new pg.Client({ connectionString: url }).on("error", () => undefined);
  try {
    await client.connect();
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** Starts a server and waits until `url` answers. Gives the function that stops it. */
async function serve(program, args, options, url, lastSignal) {
  const child = spawn(program, args, { ...options, stdio: ["ignore", "ignore", "pipe"] });
  let log = "";
  child.stderr.on("data", (text) => (log += text));
  const exited = once(child, "exit");
  async function stop(signal = lastSignal) {
    child.kill(signal);
    await exited;
  }
  onFinish(stop);
  await eventually(() => child.exitCode !== null || queryAt(url, "SELECT 1"), 60_000);
  if (child.exitCode !== null) throw new Error(`${program} did not start: ${log}`);
  return { stop, log: () => log };
}

/** Gives the URL of a new, empty database on the server at `serverUrl`. */
async function createDatabase(serverUrl, clauses = "") {
  const name = `test_${randomBytes(6).toString("hex")}`;
  await queryAt(serverUrl, `CREATE DATABASE ${name} ${clauses}`);
  return new URL(name, serverUrl).href;
}

const besideInitdb = (program) => join(dirname(realpathSync(initdb)), program);

/** A server of the caller's own, to stop and start. `settings` are lines of postgresql.conf. */
export function startPostgres(settings = []) {
  const options = unprivileged();
  const password = randomBytes(12).toString("hex");
  writeFileSync(join(options.cwd, "password"), password);
  const setup = "-D data -U waitcond -A scram-sha-256 --pwfile password -E UTF8 --locale C --no-sync --wal-segsize 1";
  execFileSync(initdb, setup.split(" "), { ...options, stdio: "pipe" });
  return serveDataFolder(options, password, settings);
}

/** A streaming replica of the server at `primaryUrl`. */
export function startStandby(primaryUrl) {
  const options = unprivileged();
  const copy = ["-d", primaryUrl, ..."-D data --write-recovery-conf --checkpoint fast --no-sync".split(" ")];
  execFileSync(besideInitdb("pg_basebackup"), copy, { ...options, stdio: "pipe" });
  return serveDataFolder(options, new URL(primaryUrl).password, []);
}

async function serveDataFolder(options, password, settings) {
  const port = await freePort();
  const urlOf = (database) => `postgres://waitcond:${password}@127.0.0.1:${port}/${database}`;
  const all = [
    `port=${port}`,
    "listen_addresses=127.0.0.1",
    "unix_socket_directories=",
    "max_connections=300",
    "shared_buffers=32MB",
    "max_wal_size=1GB",
    ...settings,
  ];
  const args = ["-D", "data", ...all.flatMap((setting) => ["-c", setting])];
  const launch = () => serve(besideInitdb("postgres"), args, options, urlOf("postgres"), "SIGQUIT");
  let running = await launch();

  return {
    url: urlOf("postgres"),
    createDatabase: (clauses) => createDatabase(urlOf("postgres"), clauses),
    /** Ends every process with no checkpoint, so the next start has to recover from the log. */
    crash: () => running.stop("SIGQUIT"),
    shutDown: () => running.stop("SIGINT"),
    launch: async () => void (running = await launch()),
  };
}

/** The URL of a new, empty database on the run's server. Other test files use that server at the same time. */
export async function freshDatabase(clauses) {
  if (process.env.TEST_POSTGRES_URL === undefined) throw new Error("Only `npm run test:real` starts PostgreSQL.");
  return createDatabase(process.env.TEST_POSTGRES_URL, clauses);
}

/** PgBouncer in transaction mode in front of a database, with fewer sessions than its clients have connections. */
export async function startPgBouncer(databaseUrl) {
  const options = unprivileged();
  const url = new URL(databaseUrl);
  const port = String(await freePort());
  writeFileSync(join(options.cwd, "users"), `"${url.username}" "${url.password}"\n`);
  writeFileSync(
    join(options.cwd, "pgbouncer.ini"),
    `[databases]
* = host=127.0.0.1 port=${url.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
`,
  );
  url.port = port;
  return { url: url.href, ...(await serve(findProgram("pgbouncer"), ["pgbouncer.ini"], options, url.href, "SIGKILL")) };
}
