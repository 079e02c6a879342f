// The built server with its default settings, and the yardsticks.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import BetterSqlite from "better-sqlite3";
import pg from "pg";
import { defer, makeScratchFolder, startNode } from "./cleanup.js";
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

/** A new database on the PostgreSQL server at `serverUrl`, dropped afterwards. */
export async function createPostgres(serverUrl: string): Promise<string> {
  const admin = new pg.Client(serverUrl);
  const name = `waitcond_bench_${randomBytes(4).toString("hex")}`;
  await admin.connect();
  await admin.query(`CREATE DATABASE ${name}`);
  defer(() => admin.query(`DROP DATABASE ${name} WITH (FORCE)`).finally(() => admin.end()));
  return Object.assign(new URL(serverUrl), { pathname: name }).href;
}

export class Waitcond {
  readonly #folder = makeScratchFolder();
  readonly file = join(this.#folder, "waitcond.db");
  port = 0;
  #process: ServerProcess | undefined;

  private constructor(private readonly setup: Setup & { databaseUrl?: string }) {}

  static start(setup: Setup & { databaseUrl?: string } = {}): Promise<Waitcond> {
    return new Waitcond(setup).launch();
  }

  async launch(): Promise<this> {
    const env = {
      WAITCOND_LISTEN: "127.0.0.1:0",
      WAITCOND_DATA_DIR: this.#folder,
      WAITCOND_ADMIN_KEY: adminKey,
      WAITCOND_DATABASE_URL: this.setup.databaseUrl,
    };
    this.#process = new ServerProcess(this.#folder, env, this.setup);
    this.port = await this.#process.waitForPort();
    return this;
  }

  async stop(): Promise<void> {
    await this.#process?.stop();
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
  async ask(query: string): Promise<number> {
    if (this.setup.databaseUrl !== undefined) {
      const client = new pg.Client(this.setup.databaseUrl);
      await client.connect();
      return Number((await client.query({ text: query, rowMode: "array" }).finally(() => client.end())).rows[0]?.[0]);
    }
    const reader = new BetterSqlite(this.file, { readonly: true });
    const value = Number(reader.prepare(query).pluck().get());
    reader.close();
    return value;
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
