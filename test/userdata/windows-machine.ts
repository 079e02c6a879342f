// A stand-in for a Windows machine: real PowerShell 7, with stubs for cmd.exe, Windows's own cmdlets and EC2Launch.
// No script may call Restart-Computer or Stop-Computer, which PowerShell 7 really has. `shutdown.exe` is a stub.
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import http from "node:http";
import { buffer } from "node:stream/consumers";
import { parse } from "yaml";
import { projectPath } from "../support/files.js";
import { listen } from "../support/listen.js";
import { findProgram } from "../support/programs.js";
import type { Server } from "../support/server.js";
import { machine, powershell, wrap } from "./machine.js";

const stubs = projectPath("test/userdata/windows-stubs");

/** A proxy on loopback, for the `proxy` parameter. `intercept` gives true for a request that it has taken over. */
export async function startProxy() {
  const proxy = {
    url: "",
    requests: [] as { url: URL; body: Buffer }[],
    intercept: (() => false) as (url: URL, response: http.ServerResponse) => unknown,
  };
  const listener = http.createServer((request, response) => {
    const { method, headers } = request;
    const url = new URL(request.url);
    buffer(request).then(
      (body) => {
        proxy.requests.push({ url, body });
        if (proxy.intercept(url, response)) return;
        const relay = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
        http
          .request(url, { method, headers, agent: false }, relay)
          .on("error", () => response.destroy())
          .end(body);
      },
      () => response.destroy(),
    );
  });
  proxy.url = (await listen(listener)).url;
  return proxy;
}

/** The scripts that a boot agent would run, in its order. */
export function findScripts(userdata: string): { type: string; content: string }[] {
  if (userdata.startsWith("#ps1")) return [{ type: "powershell", content: userdata }];
  if (/^tasks:/m.test(userdata))
    return parse(userdata).tasks.flatMap(({ task, inputs }) => (task === "executeScript" ? inputs : []));
  return [
    { type: "batch", content: /<script>([^]*)<\/script>/.exec(userdata)?.[1] },
    { type: "powershell", content: /<powershell>([^]*)<\/powershell>/.exec(userdata)?.[1] },
  ].filter(({ content }) => content?.trim());
}

export function windowsMachine() {
  const host = machine(powershell);
  const { path } = host;
  const write = (name: string, text = "") => writeFileSync(path(name), text);
  write("uuid", "first");
  // An earlier boot ended with a restart.
  write("events", "6005\n1074 restart\n6005\n");
  const kinds = "/r) echo 1074 restart ;; /s) echo 1074 power off ;; /a) echo 1075 ;;";
  host.stub("shutdown.exe", `case $1 in ${kinds} esac >>"${path("events")}"`);
  host.stub("cmd.exe", `exec "${process.execPath}" "${stubs}/cmd.js" "$@"`);
  mkdirSync(path("System32/WindowsPowerShell/v1.0"), { recursive: true });
  host.stub("../System32/WindowsPowerShell/v1.0/powershell.exe", `exec "${findProgram("pwsh")}" "$@"`);
  const env: Record<string, string> = { PSModulePath: stubs, ComSpec: path("bin/cmd.exe"), SystemRoot: path() };
  // These processes are too short to gain from compiling their code a second time.
  env.DOTNET_TC_CallCountThreshold = "ffff";
  env.DOTNET_TieredPGO = "0";

  function runScript({ type, content }: { type: string; content: string }) {
    if (type === "powershell") return host.boot(content, { env }).finished;
    write("userdata.cmd", content);
    return host.exec(env.ComSpec, ["/c", path("userdata.cmd")], env).finished;
  }

  /** Runs every script, and gives what the last one printed and its exit code. */
  async function boot(userdata: string) {
    let printed;
    for (const script of findScripts(userdata)) printed = await runScript(script);
    return printed;
  }

  /** Starts what a scheduled task runs. The stubs only note that the task was registered or started. */
  const startTask = (file: string) => host.exec("sh", ["-c", `exec ${readFileSync(path(file), "utf8")}`], env);
  const runTask = (file: string) => startTask(file).finished;

  /** A new boot, in which the task that reports runs if there is one. */
  async function restart() {
    appendFileSync(path("events"), "6005\n");
    if (existsSync(path("task"))) expect(await runTask("task")).toMatchObject({ code: 0, stderr: "" });
  }
  return { ...host, env, write, boot, runScript, startTask, runTask, restart };
}

/** A strict handle, userdata that is wrapped for it, and a machine. */
export async function prepareWindows(server: Server, body: string | Buffer, query: object = {}, settings = {}) {
  const handle = await server.create({ strict: true, ...settings });
  const userdata = await wrap(server, handle, body, query);
  const host = windowsMachine();
  const signals = async () => (await server.read(handle, "/signals")).items;
  const signal = async () => (await signals())[0];
  const events = async () => (await server.read(handle, "/events")).items;
  /** What the machine printed and the server's latest signal, once the userdata has ended. */
  const boot = async () => ({ ...(await host.boot(userdata)), ...(await signal()) });
  /** The machine's row, and its output as the server has it. */
  const row = async () => (await server.read(handle, "/machines")).items[0];
  const output = async () => server.read(handle, `/machines/${(await row()).id}/log`);
  return { row, output, handle, userdata, host, signals, signal, events, boot };
}

export const preparePowerShell = (server: Server, script: string | Buffer, query: object = {}, settings = {}) =>
  prepareWindows(server, script, { format: "powershell", ...query }, settings);

export const bootPowerShell = async (...args: Parameters<typeof preparePowerShell>) =>
  (await preparePowerShell(...args)).boot();
