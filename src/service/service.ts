// All that runs in a server but HTTP, put together.
import { problem, ProblemError, type Problem } from "../problems/problem.js";
import { Unavailable, type Database } from "../store/database.js";
import { expireDue } from "../store/deadlines.js";
import { onSettled } from "../store/settlements.js";
import { Access } from "./access.js";
import { Courier } from "./courier.js";
import { Gate, type Pass } from "./gate.js";
import { Intake, type Accepted, type Arrival } from "./intake.js";
import type { Keyring } from "./keyring.js";
import { recordSafely, type Log } from "./log.js";
import { Metrics } from "./metrics.js";
import { RateLimit } from "./rate-limit.js";
import { repeat, type Job } from "./repeat.js";
import { startRetention } from "./retention.js";
import { Uptime } from "./uptime.js";
import { Waiters } from "./waiters.js";

/** No timeout is under a second, so looking this often finds every deadline before it is due, whichever node set it. */
const DEADLINE_LOOK_MS = 500;
const READY_FOR_MS = 200;

export interface ServiceSettings {
  readonly publicUrl: string;
  readonly adminKey: string;
  readonly maxWaiters: number;
  readonly keepRejectionsMs: number;
  readonly version: string;
  /** Embedded in userdata when the request gives none. */
  readonly userdataCa: string | undefined;
}

export class Service {
  readonly access: Access;
  readonly gate: Gate;
  readonly intake: Intake;
  readonly metrics: Metrics;
  readonly waiters: Waiters;
  readonly #rateLimit: RateLimit;
  readonly #uptime: Uptime;
  readonly #jobs: Job[];
  #check: Promise<void> | undefined;
  stopping = false;

  constructor(
    readonly database: Database,
    readonly keyring: Keyring,
    readonly log: Log,
    readonly settings: ServiceSettings,
    clock: () => number = Date.now,
  ) {
    this.metrics = new Metrics(settings.version);
    onSettled(database, (handle) =>
      recordSafely(log, () => {
        this.metrics.countSettlement(handle);
        log.info({ event: "handle_settled", handle: handle.name, project: handle.project, state: handle.state });
      }),
    );
    this.#uptime = new Uptime(database, log, clock);
    this.#rateLimit = new RateLimit(log, this.metrics);
    this.access = new Access(database, settings.adminKey);
    this.gate = new Gate(keyring, this.access, this.#rateLimit);
    this.intake = new Intake(database, log, this.metrics, (cause, waitedMs) => {
      this.#uptime.noteOutage(cause, waitedMs);
      // The last check came before this failure.
      if (cause === "storage") this.#check = undefined;
    });
    this.waiters = new Waiters(database, settings.maxWaiters);
    this.#jobs = [
      new Courier(database, log),
      repeat("deadlines", log, () => this.#expireDue()),
      startRetention(database, log, settings.keepRejectionsMs),
    ];
  }

  get begun(): Promise<void> {
    return this.#uptime.begun;
  }

  /** Gives the time until the next look. */
  async #expireDue(): Promise<number> {
    try {
      return Math.min(await expireDue(this.database), DEADLINE_LOOK_MS);
    } catch (error) {
      if (error instanceof Unavailable) this.#uptime.noteOutage("storage");
      throw error;
    }
  }

  /** Stores what came to a signal URL, as sent by whoever the gate took it for. */
  async receive(pass: Pass, arrival: Omit<Arrival, "sender">): Promise<Accepted | Problem> {
    const result = await this.intake.submit({ sender: "claims" in pass ? pass.claims : "stranger", ...arrival });
    if ("claims" in pass && "code" in result) this.gate.learn(pass.claims, result);
    return result;
  }

  /** Rejects with the part that is not ready. */
  async checkReady(): Promise<void> {
    const notReady = (part: string, why: string) =>
      new ProblemError(problem("unavailable", `The ${part} is not ready. ${why}`, { cause: part }));
    if (this.stopping) throw notReady("server", "It is stopping.");
    // Anyone may ask, and a check is a write, so those who ask together share one.
    this.#check ??= this.database
      .check()
      .finally(() => setTimeout(() => (this.#check = undefined), READY_FOR_MS).unref());
    await this.#check.catch((error: unknown) => {
      throw error instanceof Unavailable ? notReady("database", error.problem.detail) : error;
    });
  }

  /** The first step of stopping. A listener cannot close while it holds waiters. */
  beginStopping(): void {
    this.stopping = true;
    this.waiters.stop();
  }

  /** The last step, once no more requests can come. */
  async finishStopping(): Promise<void> {
    await Promise.all([this.intake.finished(), ...this.#jobs.map((job) => job.stop())]);
    await this.#uptime.stop();
    this.#rateLimit.flush();
  }
}
