// A stand-in for a machine: a scratch folder, and a PATH of chosen programs on which nothing can really reboot.
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { run, scratchFolder, start } from "../support/processes.js";
import { findProgram } from "../support/programs.js";
import { bin, type Server } from "../support/server.js";

export interface Kind {
  name: string;
  format: "sh" | "powershell";
  shell: string[];
  /** Beside the basic tools. */
  programs: string[];
}

export const dashCurl: Kind = { name: "dash and curl", format: "sh", shell: ["dash"], programs: ["curl"] };
export const dashWget: Kind = { name: "dash and wget", format: "sh", shell: ["dash"], programs: ["wget"] };
export const bashCurl: Kind = { name: "bash and curl", format: "sh", shell: ["bash"], programs: ["curl", "bash"] };
export const busybox: Kind = { name: "busybox alone", format: "sh", shell: ["busybox", "sh"], programs: ["busybox"] };
export const powershell: Kind = {
  name: "PowerShell",
  format: "powershell",
  shell: ["pwsh", "-NoProfile", "-NonInteractive", "-File"],
  programs: [],
};

export const needs = (kind: Kind) => [kind.shell[0], ...kind.programs];

const TOOLS =
  "sh awk base64 cat chmod date dd dirname env false grep gzip head ln ls mkdir mkfifo mktemp mv od readlink rm sed seq setsid sleep sort tail tee test timeout touch tr true uname wc";

/** Lines of sh that wait, for a bounded time, until the test makes a file. */
export const until = (file: string) => `for n in $(seq 500); do [ -e ${file} ] && break; sleep 0.1; done`;

function listProcesses(variable: string) {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      if (!/^\d+$/.test(pid) || !readFileSync(`/proc/${pid}/environ`, "utf8").includes(variable)) return [];
      return [readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ")];
    } catch {
      // It has ended, or is another user's.
      return [];
    }
  });
}

export function machine(kind: Kind) {
  const folder = scratchFolder();
  const path = (...names: string[]) => join(folder, ...names);
  mkdirSync(path("bin"));
  function install(name: string, program = name) {
    rmSync(path("bin", name), { force: true });
    symlinkSync(findProgram(program), path("bin", name));
  }
  for (const tool of TOOLS.split(" ")) install(tool, kind.shell[0] === "busybox" ? "busybox" : tool);
  for (const program of kind.programs) install(program);

  function stub(name: string, lines: string) {
    // Writing through a link would replace the real program.
    rmSync(path("bin", name), { force: true });
    writeFileSync(path("bin", name), `#!/bin/sh\n${lines}\n`, { mode: 0o755, flag: "wx" });
  }
  const stopping = `"${path("stopping")}"`;
  stub("hostname", "echo web-1");
  stub("runlevel", "echo N 5");
  stub(
    "systemctl",
    `case $1 in
      reboot) : >${stopping} ;;
      start) : >"${path("started unit")}" ;;
      is-system-running) if [ -e ${stopping} ]; then echo stopping; fi ;;
    esac`,
  );

  const env = {
    PATH: path("bin"),
    HOME: folder,
    WAITCOND_STATE_DIR: path("state of it"),
    WAITCOND_ROOT: path("root"),
    POWERSHELL_TELEMETRY_OPTOUT: "1",
    POWERSHELL_UPDATECHECK: "Off",
  };
  const exec = (program: string, args: string[], more = {}) =>
    start(findProgram(program), args, { cwd: folder, env: { ...env, ...more } });

  /** `launcher` is a program that starts the shell. */
  function boot(userdata: string, { launcher = [] as string[], env = {} } = {}) {
    const file = path(kind.format === "sh" ? "userdata" : "userdata.ps1");
    writeFileSync(file, userdata);
    const [program, ...args] = [...launcher, findProgram(kind.shell[0]), ...kind.shell.slice(1), file];
    return exec(program, args, env);
  }

  /** The folder of the agent that was installed last. */
  const agentFolder = () =>
    readdirSync(env.WAITCOND_STATE_DIR)
      .filter((name) => !name.endsWith(".bin"))
      .map((name) => join(env.WAITCOND_STATE_DIR, name))
      .sort((a, b) => statSync(join(b, "agent")).mtimeMs - statSync(join(a, "agent")).mtimeMs)[0];

  return {
    path,
    install,
    stub,
    exec,
    boot,
    agentFolder,
    /** Runs one of the agent's commands, as systemd would. */
    agent: (command: string, more = {}) => exec(path("bin", "sh"), [join(agentFolder(), "agent"), command], more),
    helper: (name: string, ...args: string[]) => exec(`${agentFolder()}.bin/waitcond-${name}`, args),
    /** Lets the agent write its units. Nothing starts them. */
    pretendSystemd() {
      for (const folder of ["run", "etc"]) mkdirSync(path("root", folder, "systemd/system"), { recursive: true });
    },
    /** Whether a unit was asked to start since the last call. */
    takeStartedUnit() {
      const wasStarted = existsSync(path("started unit"));
      rmSync(path("started unit"), { force: true });
      return wasStarted;
    },
    /** The command lines of the processes that run on this machine. */
    processes: () => listProcesses(`HOME=${folder}\0`),
    /** Makes every pause short. */
    hurry: () => stub("sleep", `exec ${findProgram("sleep")} 0.02`),
  };
}

export async function wrap(server: Server, { name }: { name: string }, script: string | Buffer, query: object) {
  const answer = await server.api("POST", `/v1/handles/${name}/userdata?${new URLSearchParams({ ...query })}`, script);
  if (answer.status !== 200) throw new Error(answer.text);
  return answer.text;
}

/** Runs commands from the manual in a folder, as a reader would paste them. */
export function paste(server: Server, commands: string, cwd: string) {
  const waitcond = `waitcond() { "${process.execPath}" "${bin}" "$@"; }\n`;
  return run("sh", ["-ec", waitcond + commands], { cwd, env: server.env });
}

/** A handle, a script wrapped for it, and a machine to boot. The handle is strict, so only clean signals count. */
export async function prepare(server: Server, kind: Kind, script: string | Buffer, query: object = {}, settings = {}) {
  const handle = await server.create({ strict: true, ...settings });
  const userdata = await wrap(server, handle, script, { format: kind.format, ...query });
  const host = machine(kind);
  const signals = async () => (await server.read(handle, "/signals")).items;

  /** What the machine printed and what the server knows, once the wrapper has ended. */
  async function outcome(running = host.boot(userdata)) {
    const printed = await running.finished;
    const { state, rejections } = await server.read(handle);
    return { ...printed, state, rejections, signal: (await signals())[0] };
  }
  const liveLog = () => server.read(handle, "/machines/web-1/log");
  return { handle, userdata, host, signals, outcome, liveLog };
}

export async function boot(...args: Parameters<typeof prepare>) {
  return (await prepare(...args)).outcome();
}
