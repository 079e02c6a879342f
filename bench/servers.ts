// The built server with its default settings, and the yardsticks.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { makeScratchFolder, startNode } from "./cleanup.js";
import { createDatabase, readNumber, type Database } from "./database.js";
import { sendLoad, type Load, type Sent } from "./load.js";
import { ServerProcess, type Setup } from "./server-process.js";
import type { Target } from "./wire.js";

export const adminKey = randomBytes(16).toString("hex");
export type Handle = Target & { name: string };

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

  /** Asks until the answer is yes, for as long as the server runs. */
  async waitUntil(isDone: () => Promise<boolean>, everyMs: number): Promise<void> {
    while (!(await isDone())) {
      await sleep(everyMs);
      if (!this.#process?.isRunning) throw new Error("The server has stopped.");
    }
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

  /** By default, handles that no load here can fill. */
  async create(number: number, settings: object = { count: 100_000, timeout: "1d" }): Promise<Handle[]> {
    const handles: Handle[] = [];
    while (handles.length < number) {
      const batch = Array.from({ length: Math.min(16, number - handles.length) }, () =>
        this.call("POST", "/v1/handles", settings),
      );
      handles.push(...(await Promise.all(batch)).map((text) => JSON.parse(text) as Handle));
    }
    return handles;
  }

  /** Asks the database itself, not the server. */
  ask(query: string): Promise<number> {
    return readNumber(this.database, query);
  }

  countSignals(): Promise<number> {
    return this.ask("SELECT count(*) FROM signals");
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
