// The server as a process: it starts, says what to do next, and stops when it is told to.
import { setTimeout as sleep } from "node:timers/promises";
import { isLoopback } from "../config/addresses.js";
import { readConfig, type Config } from "../config/config.js";
import { locateDataFiles } from "../config/data-folder.js";
import type { Given } from "../config/settings.js";
import { version } from "../config/version.js";
import { StandardOutput } from "../service/telemetry/log-output.js";
import { createLog, logFault, type Log } from "../service/telemetry/log.js";
import { readOpenFileLimit } from "./open-files.js";
import { startServer, type RunningServer } from "./server.js";
import { notifySystemd } from "./systemd.js";

/** When the database's thread has died, senders and load balancers are told so for this long before the process ends. */
const AFTER_DEATH_MS = 2000;

function listNextSteps({ adminKey, dataFolder }: Config, { url }: RunningServer): string[] {
  // npm and npx run the command from a project's folder, where it is not on the user's own PATH.
  const command = process.env.npm_command === undefined ? "waitcond" : "npx waitcond";
  return [
    ...(url.startsWith("http") ? [`The dashboard is at ${url}/`] : []),
    adminKey === undefined
      ? `The admin key is in ${locateDataFiles(dataFolder).adminKey}, where the commands find it.`
      : "The commands need the admin key in WAITCOND_API_KEY.",
    `Next, in another terminal: ${command} create demo && ${command} wait demo`,
  ];
}

function logWarnings(log: Log, config: Config, { publicUrl, maxWaiters }: RunningServer, openFileLimit: number): void {
  if (config.publicUrl === undefined && isLoopback(publicUrl)) {
    const fix =
      "For real machines, set WAITCOND_LISTEN=0.0.0.0:8040 and WAITCOND_PUBLIC_URL to the address that they reach. " +
      'Then check it with "waitcond doctor".';
    log.warn(
      { event: "public_url_local" },
      `Tokens will point to ${publicUrl}, which only this machine can reach. ${fix}`,
    );
  }
  if (maxWaiters < config.maxWaiters) {
    const fix = "For more, raise it with ulimit -n, or LimitNOFILE in a systemd unit.";
    log.warn(
      { event: "open_files_low", open_files: openFileLimit, max_waiters: maxWaiters },
      `The limit of ${openFileLimit} open files leaves room for ${maxWaiters} waiters, not ${config.maxWaiters}. ${fix}`,
    );
  }
}

export async function runServer(given: Given): Promise<void> {
  const config = readConfig(given, process.env);
  const isTerminal = process.stdout.isTTY;
  const output = new StandardOutput();
  const log = createLog(config.logLevel, isTerminal, output);
  const openFileLimit = readOpenFileLimit();
  const told = new Promise<string>((resolve) => process.on("SIGTERM", resolve).on("SIGINT", resolve));
  const starting = startServer(config, log, { openFileLimit, countDroppedLines: () => output.droppedLines });
  // A supervisor's "reload" must never end the server. On a terminal, with nothing to reload, a hang-up is just that.
  if (config.tls !== undefined || !isTerminal) {
    const started = starting.catch(() => undefined);
    process.on("SIGHUP", () => void started.then((server) => server?.reload()));
  }
  const server = await starting;

  logWarnings(log, config, server, openFileLimit);
  const next = listNextSteps(config, server);
  const lifecycle = log.child({}, { level: "info" });
  lifecycle.info(
    { event: "listening", version, url: server.url, public_url: server.publicUrl, next },
    `waitcond ${version} is listening on ${server.url}`,
  );
  if (isTerminal) for (const step of next) lifecycle.info(step);
  notifySystemd(log);

  const cause = await Promise.race([told, server.died]);
  if (typeof cause === "string") {
    lifecycle.info({ event: "stopping", signal: cause });
  } else {
    logFault(log, cause, { thread: "database" });
    process.exitCode = 1;
    await sleep(AFTER_DEATH_MS);
  }
  await server.stop();
  await output.drain();
}
