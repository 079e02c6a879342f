// Starts the built server with its default settings and calls its API. It also starts the echo servers that it is compared with.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { Reply } from "./answer-reader.js";
import { defer, makeScratchFolder, startNode } from "./cleanup.js";
import { createDatabase, readNumber, type Database } from "./database.js";
import { sendLoad, type Load, type Sent } from "./load.js";
import { ServerProcess, type Setup } from "./server-process.js";
import { Wire, type Target } from "./wire.js";

export const adminKey = randomBytes(16).toString("hex");
export type Handle = Target & { name: string };

/** As much of the API's view of a handle as the benchmark checks. */
export interface HandleView {
  readonly state: string;
  readonly reason: string;
  readonly generation: number;
  readonly received: number;
  readonly failures: number;
  readonly max_failures: number;
}

export async function startEcho(kind: "express" | "bare"): Promise<number> {
  const { child } = startNode([fileURLToPath(new URL("echo.js", import.meta.url)), kind], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  return Number(await once(child.stdout ?? child, "data"));
}

export class Waitcond {
  port = 0;
  #process: ServerProcess | undefined;

  private constructor(
    readonly database: Database,
    private readonly setup: Setup,
  ) {}

  /** By default, it has a new SQLite database. */
  static async start(database?: Database, setup: Setup = {}): Promise<Waitcond> {
    return new Waitcond(database ?? (await createDatabase()), setup).#launch();
  }

  async #launch(): Promise<this> {
    const folder = makeScratchFolder();
    const env = {
      WAITCOND_LISTEN: "127.0.0.1:0",
      WAITCOND_SIGNAL_LISTEN: this.setup.hasSignalListener ? "127.0.0.1:0" : undefined,
      WAITCOND_DATA_DIR: this.database.folder,
      WAITCOND_ADMIN_KEY: adminKey,
      WAITCOND_DATABASE_URL: this.database.url,
    };
    this.#process = new ServerProcess(folder, env, this.setup);
    this.port = await this.#process.waitForPort();
    return this;
  }

  async stop(): Promise<void> {
    await this.#process?.stop();
  }

  /** Stops the server, lets `fill` change its database, and starts it again on another port. */
  async seed<Result>(fill: (database: Database) => Promise<Result>): Promise<Result> {
    await this.stop();
    // What the server has done so far was set-up.
    this.#process?.removeProfiles();
    const result = await fill(this.database);
    await this.#launch();
    return result;
  }

  get url(): string {
    return `http://127.0.0.1:${this.port}`;
  }

  readResidentMiB(): number {
    return this.#process?.readMiB("VmRSS") ?? NaN;
  }

  readPeakMiB(): number {
    return this.#process?.readMiB("VmHWM") ?? NaN;
  }

  readCpuSeconds(): number {
    return this.#process?.readCpuSeconds() ?? NaN;
  }

  /** Asks until the answer is yes, for as long as the server runs. */
  async waitUntil(isDone: () => Promise<boolean>, everyMs: number): Promise<void> {
    while (!(await isDone())) {
      await sleep(everyMs);
      if (!this.#process?.isRunning) throw new Error("The server has stopped.");
    }
  }

  /** Opens a connection that is closed when the scenario ends. */
  connect(): Wire {
    const wire = new Wire(this.port);
    defer(() => wire.close());
    return wire;
  }

  formatRequest(method: string, path: string, body?: string): string {
    const length = body === undefined ? "" : `Content-Length: ${body.length}\r\n`;
    return `${method} ${path} HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer ${adminKey}\r\n${length}\r\n${body ?? ""}`;
  }

  /** Calls the API on a new connection. It costs far less than `call`, and gives an error as a reply. */
  send(method: string, path: string, { body, discard }: { body?: string; discard?: boolean } = {}): Promise<Reply> {
    return this.connect().ask(this.formatRequest(method, path, body), discard);
  }

  async call(method: string, path: string, body?: object): Promise<string> {
    const response = await fetch(this.url + path, {
      method,
      headers: { authorization: `Bearer ${adminKey}` },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
    return response.text();
  }

  async createOne(settings: object): Promise<Handle> {
    return JSON.parse(await this.call("POST", "/v1/handles", settings)) as Handle;
  }

  /** By default, handles that no load here can fill. */
  async create(number: number, settings: object = { count: 100_000, timeout: "1d" }): Promise<Handle[]> {
    const handles: Handle[] = [];
    while (handles.length < number) {
      const length = Math.min(16, number - handles.length);
      handles.push(...(await Promise.all(Array.from({ length }, () => this.createOne(settings)))));
    }
    return handles;
  }

  async show(name: string): Promise<HandleView> {
    return JSON.parse(await this.call("GET", `/v1/handles/${name}`)) as HandleView;
  }

  /** Sends an operator's signal, which is a success unless the fields say otherwise. */
  async signal(name: string, fields: object): Promise<void> {
    await this.call("POST", `/v1/handles/${name}/signals`, { status: "SUCCESS", ...fields });
  }

  async countWaiters(): Promise<number> {
    return Number(/^waitcond_waiters\S* (\d+)/m.exec(await this.call("GET", "/metrics"))?.[1]);
  }

  /** Asks the database itself, not the server. */
  queryNumber(query: string): Promise<number> {
    return readNumber(this.database, query);
  }

  countSignals(): Promise<number> {
    return this.queryNumber("SELECT count(*) FROM signals");
  }

  /** Fails unless every signal that was answered is then found stored. */
  async load(load: Omit<Load, "port">): Promise<Sent> {
    const before = await this.countSignals();
    const sent = await sendLoad({ ...load, port: this.port });
    const stored = (await this.countSignals()) - before;
    if (stored !== sent.answered) throw new Error(`${sent.answered} signals were answered, and ${stored} stored.`);
    return sent;
  }
}
