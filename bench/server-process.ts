// One run of `waitcond serve`: how it starts, how much memory it holds, and why it died if it did.
import { closeSync, mkdirSync, openSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startNode, type Started } from "./cleanup.js";
import { reportDeath } from "./failures.js";
import { options } from "./options.js";

export interface Setup {
  /** By default, the command of the build that is measured. */
  readonly command?: string;
  /** The cap on the heap, unless --heap gives one. By default, it is Node's own. */
  readonly heapMiB?: number;
  /** Whether machines get a listener of their own, which the handles' URLs then name. */
  readonly hasSignalListener?: boolean;
}

let scenarioProfiles: string | undefined;

/** With --profile, the servers that start from now on write their CPU profiles to a folder of this name. */
export function nameProfiles(name: string): void {
  if (options.profileFolder === undefined) return;
  scenarioProfiles = join(options.profileFolder, name);
  mkdirSync(scenarioProfiles, { recursive: true });
}

export class ServerProcess {
  readonly #log: string;
  readonly #errors: string;
  readonly #profiles: string | undefined;
  readonly #started: Started;

  constructor(folder: string, settings: NodeJS.ProcessEnv, setup: Setup) {
    [this.#log, this.#errors] = [join(folder, "log"), join(folder, "errors")];
    const heapMiB = options.heapMiB ?? setup.heapMiB;
    const env = { ...settings, NODE_OPTIONS: heapMiB === undefined ? "" : `--max-old-space-size=${heapMiB}` };
    const files = [this.#log, this.#errors].map((file) => openSync(file, "w"));
    this.#profiles = setup.command === undefined ? scenarioProfiles : undefined;
    const profiling = this.#profiles === undefined ? [] : ["--cpu-prof", `--cpu-prof-dir=${this.#profiles}`];
    const args = [...profiling, setup.command ?? options.command, "serve"];
    this.#started = startNode(args, { env, cwd: folder, stdio: ["ignore", ...files] });
    for (const file of files) closeSync(file);
    const { child } = this.#started;
    child.once("exit", () => {
      if (!child.killed) reportDeath(this.#explainDeath());
    });
  }

  get isRunning(): boolean {
    const { exitCode, signalCode, killed } = this.#started.child;
    return exitCode === null && signalCode === null && !killed;
  }

  async waitForPort(): Promise<number> {
    while (this.isRunning) {
      const port = /"url":"http:[^"]*:(\d+)"/.exec(readFileSync(this.#log, "utf8"))?.[1];
      if (port !== undefined) return Number(port);
      await sleep(20);
    }
    throw new Error("The server did not start.");
  }

  /** Reads what is resident now, or the most that has been. It is NaN once the process has ended. */
  readMiB(field: "VmRSS" | "VmHWM"): number {
    if (!this.isRunning) return NaN;
    const status = readFileSync(`/proc/${String(this.#started.child.pid)}/status`, "utf8");
    return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) / 1024;
  }

  /** Reads the processor time of all its threads so far. Linux counts it in hundredths of a second. */
  readCpuSeconds(): number {
    const stat = readFileSync(`/proc/${String(this.#started.child.pid)}/stat`, "utf8");
    // The program's name may hold spaces. After it, the user's and the system's time are the 12th and 13th fields.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return (Number(fields[11]) + Number(fields[12])) / 100;
  }

  stop(): Promise<void> {
    return this.#started.stop();
  }

  /** Node names the profile of each thread CPU.DATE.TIME.PID.THREAD.NUMBER.cpuprofile. */
  removeProfiles(): void {
    if (this.#profiles === undefined) return;
    for (const file of readdirSync(this.#profiles)) {
      if (file.split(".")[3] === String(this.#started.child.pid)) rmSync(join(this.#profiles, file));
    }
  }

  #explainDeath(): string {
    const { exitCode, signalCode } = this.#started.child;
    const errors = readFileSync(this.#errors, "utf8").trim();
    const lastLogLine = readFileSync(this.#log, "utf8").trim().split("\n").at(-1) ?? "";
    const lastWords = /^(FATAL ERROR|\w*Error\b).*/m.exec(errors)?.[0] ?? (errors || lastLogLine);
    return `The server died (${signalCode ?? `exit ${String(exitCode)}`}): ${lastWords}`;
  }
}
