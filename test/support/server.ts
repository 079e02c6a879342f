// The built server as a process of its own, as a user runs it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { apiAt } from "./api.js";
import { eventually, freePort, scratchFolder, start } from "./processes.js";

export const bin = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

/** Starts `waitcond serve` on a free loopback port and a scratch data folder, unless `settings` say otherwise. */
export async function startServer(settings: Record<string, string> = {}) {
  const serverEnv = {
    WAITCOND_LISTEN: `127.0.0.1:${await freePort()}`,
    WAITCOND_DATA_DIR: join(scratchFolder(), "data"),
    ...settings,
  } as Record<string, string>;
  const dataFolder = serverEnv.WAITCOND_DATA_DIR;
  const url = `http://${serverEnv.WAITCOND_LISTEN}`;
  const runs: ReturnType<typeof start>[] = [];

  /** Also starts it again after `stop`, on the same port and data. */
  async function launch(changed: Record<string, string | undefined> = {}) {
    const run = start(process.execPath, [bin, "serve"], { env: { ...serverEnv, ...changed } });
    runs.push(run);
    await eventually(() => run.output.stdout.includes('"listening"') || run.child.exitCode !== null);
    if (run.child.exitCode !== null) throw new Error(`The server did not start: ${(await run.finished).stderr}`);
  }

  await launch();
  const adminKey = serverEnv.WAITCOND_ADMIN_KEY ?? readFileSync(join(dataFolder, "admin-key"), "utf8").trim();
  /** What a client of this server needs in its environment. */
  const env = { WAITCOND_URL: url, WAITCOND_API_KEY: adminKey };
  const startCli = (args: string[], options: Parameters<typeof start>[2] = {}) =>
    start(process.execPath, [bin, ...args], { ...options, env: { ...env, ...options.env } });
  const log = () => runs.map(({ output }) => output.stdout).join("");

  return {
    ...apiAt(url, adminKey),
    url,
    adminKey,
    dataFolder,
    env,
    launch,
    startCli,
    cli: (...args: Parameters<typeof startCli>) => startCli(...args).finished,
    log,
    /** The log's complete lines for one event, parsed. */
    logged: (event: string) =>
      log()
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line))
        .filter((line) => line.event === event),
    pid: () => runs.at(-1).child.pid,
    stop(signal: NodeJS.Signals = "SIGTERM") {
      runs.at(-1).child.kill(signal);
      return runs.at(-1).finished;
    },
  };
}

export type Server = Awaited<ReturnType<typeof startServer>>;
