// The server as a process: it starts, says what to do next, and stops when it is told to.
import { isLoopback } from "../config/addresses.js";
import { readConfig, type Config } from "../config/config.js";
import { dataFiles } from "../config/data-folder.js";
import type { Given } from "../config/settings.js";
import { version } from "../config/version.js";
import { createLog } from "../service/log.js";
import { startServer, type RunningServer } from "./server.js";

function nextSteps({ adminKey, dataFolder }: Config, { url }: RunningServer): string[] {
  // npm and npx run the command from a project's folder, where it is not on the user's own PATH.
  const command = process.env.npm_command === undefined ? "waitcond" : "npx waitcond";
  return [
    ...(url.startsWith("http") ? [`The dashboard is at ${url}/`] : []),
    adminKey === undefined
      ? `The admin key is in ${dataFiles(dataFolder).adminKey}, where the commands find it.`
      : "The commands need the admin key in WAITCOND_API_KEY.",
    `Next, in another terminal: ${command} create demo && ${command} wait demo`,
  ];
}

export async function runServer(given: Given): Promise<void> {
  const config = readConfig(given, process.env);
  const isTerminal = process.stdout.isTTY;
  const log = createLog(config.logLevel, isTerminal);
  const told = new Promise<string>((resolve) => process.on("SIGTERM", resolve).on("SIGINT", resolve));
  const starting = startServer(config, log);
  // A supervisor's "reload" must never end the server. On a terminal, with nothing to reload, a hang-up is just that.
  if (config.tls !== undefined || !isTerminal) {
    const started = starting.catch(() => undefined);
    process.on("SIGHUP", () => void started.then((server) => server?.reload()));
  }
  const server = await starting;

  if (config.publicUrl === undefined && isLoopback(server.publicUrl)) {
    const fix =
      "For real machines, set WAITCOND_LISTEN=0.0.0.0:8040 and WAITCOND_PUBLIC_URL to the address that they reach.";
    log.warn(
      { event: "public_url_local" },
      `Tokens will point to ${server.publicUrl}, which only this machine can reach. ${fix}`,
    );
  }
  const next = nextSteps(config, server);
  const lifecycle = log.child({}, { level: "info" });
  lifecycle.info(
    { event: "listening", version, url: server.url, public_url: server.publicUrl, next },
    `waitcond ${version} is listening on ${server.url}`,
  );
  if (isTerminal) for (const step of next) lifecycle.info(step);

  lifecycle.info({ event: "stopping", signal: await told });
  await server.stop();
}
