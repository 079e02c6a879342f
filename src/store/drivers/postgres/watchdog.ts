// Tells a database that hangs from a statement that is slow: after a second of silence it asks on a new connection.
// Silence is counted in ticks, so that a pause of this process is not held against the database.
import pg from "pg";
import { Unavailable } from "../../database.js";
import { Connection, cut } from "./connection.js";
import type { Target } from "./target.js";

const TICK_MS = 250;
const PROBE_AFTER_TICKS = 4;
const GIVE_UP_AFTER_TICKS = 12;
const PROBE_LIMIT_MS = 2_000;

const silence = () => new Unavailable("PostgreSQL does not answer.");

export class Watchdog {
  timesGivenUp = 0;
  readonly #waiting = new Set<(error: Error) => void>();
  readonly #timer = setInterval(() => this.#tick(), TICK_MS);
  #silentTicks = 0;
  #probe: Connection | undefined;

  constructor(
    private readonly target: Target,
    private readonly onGiveUp: (error: Error) => void,
  ) {}

  get #gaveUp(): boolean {
    return this.#silentTicks >= GIVE_UP_AFTER_TICKS;
  }

  readonly heard = (): void => {
    this.#silentTicks = 0;
  };

  /** Rejects when the database is given up on, and at once until it answers again. */
  guard<Result>(task: () => Promise<Result>): Promise<Result> {
    if (this.#gaveUp) return Promise.reject(silence());
    return new Promise((resolve, reject) => {
      this.#waiting.add(reject);
      void task()
        .then(resolve, reject)
        .finally(() => this.#waiting.delete(reject));
    });
  }

  close(): void {
    clearInterval(this.#timer);
    cut(this.#probe);
  }

  #tick(): void {
    this.#silentTicks = this.#waiting.size > 0 || this.#gaveUp ? this.#silentTicks + 1 : 0;
    if (this.#silentTicks >= PROBE_AFTER_TICKS && this.#probe === undefined) void this.#sendProbe();
    if (this.#silentTicks !== GIVE_UP_AFTER_TICKS) return;
    this.timesGivenUp++;
    for (const reject of this.#waiting) reject(silence());
    this.#waiting.clear();
    this.onGiveUp(silence());
  }

  async #sendProbe(): Promise<void> {
    const probe = (this.#probe = new Connection(this.target, {
      query_timeout: PROBE_LIMIT_MS,
      connectionTimeoutMillis: PROBE_LIMIT_MS,
    }));
    try {
      await probe.connect();
      await probe.query("SELECT 1");
      this.heard();
      void probe.end();
    } catch (error) {
      // A refusal, such as of one connection too many, is an answer too.
      if (error instanceof pg.DatabaseError) this.heard();
      cut(probe);
    }
    this.#probe = undefined;
  }
}
