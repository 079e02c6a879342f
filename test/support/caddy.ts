// Real Caddy as a reverse proxy with its default settings, on loopback and with all its files in a scratch folder.
import { once } from "node:events";
import { connect } from "node:net";
import { eventually, scratchFile, scratchFolder, start } from "./processes.js";

export async function startCaddy(serverUrl: string, port: number) {
  const site = `http://127.0.0.1:${port} {\n bind 127.0.0.1\n reverse_proxy ${serverUrl}\n}`;
  const file = scratchFile("Caddyfile", `{\n admin off\n auto_https off\n}\n${site}\n`);
  const folder = scratchFolder();
  start("caddy", ["run", "--config", file], { env: { HOME: folder, XDG_DATA_HOME: folder, XDG_CONFIG_HOME: folder } });
  await eventually(() => once(connect(port, "127.0.0.1").end().resume(), "close"));
}
