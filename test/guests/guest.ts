// A real Debian guest under QEMU and a server of its own, in a network that has only loopback. The tests reach the
// server's API by a unix socket. GUEST_SUITE names another image than Debian 12's.
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { apiAt, seriesOf } from "../support/api.js";
import { projectPath } from "../support/files.js";
import { listen } from "../support/listen.js";
import { eventually, onFinish, run, scratchFolder, start } from "../support/processes.js";
import { describeUnlessMissing, findProgram } from "../support/programs.js";
import { bin } from "../support/server.js";
import { toolPath } from "../support/tools.js";

export const PEER = projectPath("test/peers/guest/guest-peer");
const ADMIN_KEY = "the-admin-key-of-one-guest";
export const BOOT_LIMIT_MS = 1_200_000;

export const image = toolPath(`guest-${process.env.GUEST_SUITE ?? "bookworm"}`);

export const describeWithGuest = describeUnlessMissing([
  ...(process.getuid() === 0 ? [] : ["root"]),
  ...(findProgram("qemu-system-x86_64") ? [] : ["QEMU"]),
  ...(existsSync(join(image, "root.img")) ? [] : [`a guest's image in ${image}`]),
]);

/** Lines of a cloud-config that print "BOOT 1", "BOOT 2" and so on to the console and the output, early in each boot. */
export const COUNT_BOOTS = `bootcmd:
  - echo >>/var/lib/boots; echo "BOOT $(wc -l </var/lib/boots)" | tee /dev/console
`;

const running: (() => Promise<unknown>)[] = [];
const stopAll = () => Promise.all(running.splice(0).map((stop) => stop()));
afterEach(stopAll);

/** `settings` are more variables for the server. */
export async function prepareGuest(settings: Record<string, string> = {}) {
  const folder = scratchFolder();
  const path = (...names: string[]) => join(folder, ...names);
  for (const name of ["root.img", "vmlinuz", "initrd.img"]) symlinkSync(join(image, name), path(name));

  async function peer(command: string, args: string[] = [], env = {}) {
    const ended = await run(PEER, [command, folder, ...args], {
      env: { GUEST_BOOT_LIMIT: String(BOOT_LIMIT_MS / 1000), ...env },
    });
    if (ended.code !== 0) throw new Error(`guest-peer ${command} exited with ${ended.code}: ${ended.stderr}`);
    return ended.stdout;
  }
  await peer("net");
  running.push(() => peer("stop"));
  onFinish(stopAll);

  let server: ReturnType<typeof start>;
  async function startServer() {
    const env = {
      WAITCOND_LISTEN: `unix:${path("api")}`,
      WAITCOND_SIGNAL_LISTEN: "127.0.0.1:8040",
      WAITCOND_PUBLIC_URL: "http://10.0.2.2:8040",
      WAITCOND_DATA_DIR: path("data"),
      WAITCOND_ADMIN_KEY: ADMIN_KEY,
      ...settings,
    };
    server = start(PEER, ["exec", folder, process.execPath, bin, "serve"], { env });
    await eventually(() => server.output.stdout.includes('"listening"'));
  }
  const stopServer = () => (server.child.kill(), server.finished);
  await startServer();
  running.push(stopServer);

  function startWaitcond(args: string[], input?: string | Buffer) {
    const env = { WAITCOND_URL: `unix:${path("api")}`, WAITCOND_API_KEY: ADMIN_KEY };
    return start(process.execPath, [bin, ...args], { env, input });
  }

  /** The command's output. It must succeed. */
  async function waitcond(args: string[], input?: string | Buffer) {
    const { code, stdout, stderr } = await startWaitcond(args, input).finished;
    if (code !== 0) throw new Error(`waitcond ${args[0]} exited with ${code}: ${stderr}`);
    return stdout;
  }
  await waitcond(["create", "web", "--timeout", "1h"]);

  const get = (path: string) =>
    new Promise<string>((resolve, reject) => {
      const headers = { authorization: `Bearer ${ADMIN_KEY}` };
      request({ socketPath: join(folder, "api"), path, headers, agent: false }, (answer) => resolve(text(answer)))
        .on("error", reject)
        .end();
    });
  const read = async (below = "") => JSON.parse(await get(`/v1/handles/web${below}`));
  const consoleText = () => readFileSync(path("run/guest/console.log"), "utf8");

  /** Boots userdata as it is. `files` go on the seed disk, /dev/vdb. */
  async function boot(userdata: string, { files = {} as Record<string, string>, env = {} } = {}) {
    writeFileSync(path("userdata"), userdata);
    mkdirSync(path("files"), { recursive: true });
    for (const [name, content] of Object.entries(files)) writeFileSync(path("files", name), content);
    await peer("boot", [path("userdata")], { GUEST_FILES: path("files"), ...env });
  }

  /** Waits for the first verdict, and gives it with the console as it was at that moment. */
  async function verdict() {
    const endMs = Date.now() + BOOT_LIMIT_MS - 60_000;
    let handle = await read();
    while (handle.state === "pending" && Date.now() < endMs) handle = await read("/wait?timeout=20");
    const printed = consoleText();
    if (handle.state === "pending") throw new Error(`No result came: ${handle.reason}\n${printed.slice(-4000)}`);
    const [signal] = (await read("/signals")).items;
    const stages = (await read("/events")).items.filter(({ type }) => type === "progress").map(({ reason }) => reason);
    return { state: handle.state, signal, stages, printed };
  }

  /** How many results have come since the server started, repeats included, once any straggler has had time. */
  async function countResults() {
    await sleep(5000);
    return Object.entries(seriesOf(await get("/metrics")))
      .filter(([name]) => name.startsWith("waitcond_signals_total") && !name.includes('"progress"'))
      .reduce((sum, [, count]) => sum + count, 0);
  }

  /** Signals another handle, as a machine beside the guest would. */
  async function signal(name: string, body: object) {
    const { endpoint, token } = JSON.parse(await get(`/v1/handles/${name}`));
    const url = endpoint.replace("10.0.2.2", "127.0.0.1");
    await peer("exec", [
      "curl",
      "-fsS",
      "--noproxy",
      "*",
      "-H",
      `X-Auth-Token: ${token}`,
      "-d",
      JSON.stringify(body),
      url,
    ]);
  }

  /** Opens the server's API on a port of this machine's loopback, for a program that cannot use a unix socket. */
  async function relayApi() {
    const relay = createServer((caller) => pipeline(caller, connect(path("api")), caller, () => undefined));
    const { url, close } = await listen(relay);
    running.push(close);
    return { ...apiAt(url, ADMIN_KEY), url, key: ADMIN_KEY };
  }

  const until = (probe: () => unknown) => eventually(async () => (await sleep(500), probe()), BOOT_LIMIT_MS);

  return {
    wrap: (body: string | Buffer, ...flags: string[]) => waitcond(["userdata", "web", "-", ...flags], body),
    waitcond,
    startWaitcond,
    signal,
    relayApi,
    /** For a program that boots the guest by itself. */
    peerCommand: (command: string) => `GUEST_BOOT_LIMIT=${BOOT_LIMIT_MS / 1000} ${PEER} ${command} ${folder}`,
    boot,
    verdict,
    countResults,
    read,
    startServer,
    stopServer,
    consoleText,
    until,
    untilPrinted: (line: RegExp) => until(() => line.test(consoleText())),
    pullPlug: () => peer("kill"),
    liveLog: async (id = "guest") => (await read(`/machines/${id}/log`)).text,
    untilOff: () => peer("wait"),
  };
}

/** Wraps userdata with the command and these flags, and boots it. */
export async function bootWrapped(body: string, ...flags: string[]) {
  const guest = await prepareGuest();
  await guest.boot(await guest.wrap(body, ...flags));
  return guest;
}
