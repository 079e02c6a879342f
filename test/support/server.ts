// A waitcond server on a free loopback port and a new database, unless `settings` say otherwise. `settings` are the
// server's variables. Most tests run it in their own process, where they can move its clock.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { apiAt } from "./api.js";
import { testClock } from "./clock.js";
import { databaseSettings } from "./database.js";
import { projectPath } from "./files.js";
import { importNatively } from "./native.js";
import { eventually, freePort, onFinish, scratchFolder, start } from "./processes.js";

type Settings = Record<string, string | undefined>;

export const bin = projectPath("dist/cli/main.js");

async function withDefaults(settings: Settings): Promise<Settings> {
  return {
    WAITCOND_LISTEN: settings.WAITCOND_LISTEN ?? `127.0.0.1:${await freePort()}`,
    WAITCOND_DATA_DIR: join(scratchFolder(), "data"),
    ...("WAITCOND_DATABASE_URL" in settings ? {} : await databaseSettings()),
    ...settings,
  };
}

/** The API, the command and the log of a server that has started. */
function accessTo(settings: Settings, log: () => string) {
  const [url, dataFolder] = [`http://${settings.WAITCOND_LISTEN}`, settings.WAITCOND_DATA_DIR];
  const adminKey = settings.WAITCOND_ADMIN_KEY ?? readFileSync(join(dataFolder, "admin-key"), "utf8").trim();
  /** What a client of this server needs in its environment. */
  const env = { WAITCOND_URL: url, WAITCOND_API_KEY: adminKey };
  const startCli = (args: string[], options: Parameters<typeof start>[2] = {}) =>
    start(process.execPath, [bin, ...args], { ...options, env: { ...env, ...options.env } });
  return {
    ...apiAt(url, adminKey),
    url,
    adminKey,
    dataFolder,
    databaseUrl: settings.WAITCOND_DATABASE_URL,
    env,
    startCli,
    cli: (...args: Parameters<typeof startCli>) => startCli(...args).finished,
    log,
    /** The log's complete lines for one event, parsed. */
    logged: (event: string) =>
      log()
        .split("\n")
        .slice(0, -1)
        .filter((line) => line.includes(event))
        .map((line) => JSON.parse(line))
        .filter((line) => line.event === event),
  };
}

const camelCase = (variable: string) =>
  variable
    .replace("WAITCOND_", "")
    .toLowerCase()
    .replace(/_(.)/g, (_, letter) => letter.toUpperCase());

/** Runs the built server in this process. Servers that share a database should share a `clock`. */
export async function startServer(given: Settings = {}, clock = testClock()) {
  const foreign = Object.keys(given).find((name) => !name.startsWith("WAITCOND_"));
  if (foreign !== undefined) throw new Error(`Only a process has ${foreign}. Use spawnServer.`);
  const { readConfig } = await importNatively("../../dist/config/config.js");
  const { startServer } = await importNatively("../../dist/server/server.js");
  const { createLog } = await importNatively("../../dist/service/telemetry/log.js");
  const settings = await withDefaults(given);
  let [running, log] = [undefined, ""];

  /** Also starts it again after `stop`, on the same port and data. */
  async function launch(changed: Settings = {}) {
    const flags = Object.entries({ ...settings, ...changed }).map(([name, value]) => [camelCase(name), value]);
    const config = readConfig(Object.fromEntries(flags), {});
    const output = { write: (lines: string) => void (log += lines) };
    running = await startServer(config, createLog(config.logLevel, false, output), { clock: clock.now });
  }

  async function stop(signal?: never) {
    if (signal !== undefined) throw new Error(`Only a process takes ${signal}. Use spawnServer.`);
    const stopping = running?.stop();
    running = undefined;
    await stopping;
    // Clients in this process must see their connections end, or they would use them again after a launch.
    await sleep(20);
  }

  await launch();
  onFinish(stop);
  return { ...accessTo(settings, () => log), clock, launch, stop };
}

export type Server = Awaited<ReturnType<typeof startServer>>;

/** Runs the built `waitcond serve` as a process of its own, as a user does, for tests of what only a process has. */
export async function spawnServer(given: Settings = {}) {
  const settings = await withDefaults(given);
  const runs: ReturnType<typeof start>[] = [];

  /** Also starts it again after `stop`, on the same port and data. */
  async function launch(changed: Settings = {}) {
    const run = start(process.execPath, [bin, "serve"], { env: { ...settings, ...changed } });
    runs.push(run);
    await eventually(() => run.output.stdout.includes('"listening"') || run.child.exitCode !== null);
    if (run.child.exitCode !== null) throw new Error(`The server did not start: ${(await run.finished).stderr}`);
  }

  await launch();
  return {
    ...accessTo(settings, () => runs.map(({ output }) => output.stdout).join("")),
    launch,
    finished: () => runs.at(-1).finished,
    pid: () => runs.at(-1).child.pid,
    stop(signal: NodeJS.Signals = "SIGTERM") {
      runs.at(-1).child.kill(signal);
      return runs.at(-1).finished;
    },
  };
}

export type SpawnedServer = Awaited<ReturnType<typeof spawnServer>>;

function use<Started extends Server | SpawnedServer>(begin: () => Promise<Started>) {
  const server = {} as Started;
  beforeAll(async () => void Object.assign(server, await begin()));
  afterAll(async () => {
    await server.stop();
    expect(server.logged("fault")).toEqual([]);
  });
  return server;
}

/** One server for all tests of a file or a `describe`, which must log no fault. It is ready inside hooks and tests. */
export const useServer = (settings: Settings = {}) => use(() => startServer(settings));
export const useSpawnedServer = (settings: Settings = {}) => use(() => spawnServer(settings));
