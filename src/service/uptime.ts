// Keeps the record of outages that timeouts tell of: when this node was up, and when it could not store signals.
// While no handle is pending, it writes nothing.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { OutageCause } from "../handles/outages.js";
import { Unavailable, type Database, type Sql } from "../store/database.js";
import { NEW_RUN, readUptimeFacts, saveOutages, saveRun, type NamedOutage, type Run } from "../store/outages.js";
import { setWitness, type Witness } from "../store/witness.js";
import { logFault, type Log } from "./log.js";
import { repeat, type Job } from "./repeat.js";

const LOOK_MS = 1000;
/** Another node may be the one that times a handle out, so an outage is stored soon after that is possible. */
const SHARE_WITHIN_MS = 200;
/** The outage after a kill is reckoned from the last heartbeat, so it can seem longer by this much. */
const HEARTBEAT_MS = 5000;
/** Failures that are no further apart than this are one outage. */
const SAME_OUTAGE_MS = 3000;
/** Time enough for another node to say that it was up, even one that gets no notifications. */
const ANSWER_WITHIN_MS = 2 * LOOK_MS;
const ANSWER_LOOK_MS = 50;

export class Uptime implements Job, Witness {
  /** Resolves once this run has been stored, or the first attempt has failed. Until then a kill leaves no outage. */
  readonly begun: Promise<void>;
  readonly known: Promise<void>;
  readonly #job: Job;
  readonly #id = randomUUID();
  /** By the local clock. */
  readonly #startedMs: number;
  #run: Run | undefined;
  /** How far the database's clock is ahead of the local one. */
  #aheadMs = 0;
  readonly #latest = new Map<OutageCause, NamedOutage>();
  readonly #unsaved = new Map<string, NamedOutage>();
  /** These two are by performance.now(). */
  #lookedMs = 0;
  #heartbeatMs: number | undefined;
  #stopped = false;

  /** `clock` is the local one, which tells the time while the database cannot. */
  constructor(
    private readonly database: Database,
    log: Log,
    private readonly clock: () => number,
  ) {
    this.#startedMs = clock();
    setWitness(database, this);
    database.onChange((ids) => {
      if (ids !== "any" && ids.includes(NEW_RUN) && !this.#stopped)
        this.#look().catch((error: unknown) => logFault(log, error));
    });
    const first = this.#look();
    this.begun = first.catch(() => undefined);
    this.known = first.then(() => this.#awaitAnswer()).catch(() => undefined);
    this.#job = repeat("uptime", log, async () => {
      await this.begun;
      if (this.#unsaved.size > 0 || performance.now() - this.#lookedMs >= LOOK_MS) await this.#look();
      return database.kind === "postgres" ? SHARE_WITHIN_MS : LOOK_MS;
    });
  }

  /** Something that began `tookMs` ago has failed just now. */
  noteOutage(cause: OutageCause, tookMs = 0): void {
    const toMs = this.clock() + this.#aheadMs;
    const fromMs = toMs - Math.ceil(tookMs);
    const last = this.#latest.get(cause);
    const goesOn = last !== undefined && fromMs - last.toMs <= SAME_OUTAGE_MS;
    const outage = goesOn ? { ...last, toMs: Math.max(last.toMs, toMs) } : { id: randomUUID(), cause, fromMs, toMs };
    this.#latest.set(cause, outage);
    this.#unsaved.set(outage.id, outage);
  }

  async save(sql: Sql, nowMs: number): Promise<void> {
    await saveRun(sql, this.#setClock(nowMs), nowMs);
    await saveOutages(sql, [...this.#unsaved.values()]);
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await Promise.all([this.#job.stop(), this.known]);
    // Failing this, the next start reckons the outage from the last heartbeat.
    await this.#beat().catch(() => undefined);
  }

  /** Takes the database's time, and gives this run by that clock. */
  #setClock(nowMs: number): Run {
    this.#aheadMs = nowMs - this.clock();
    return (this.#run ??= { id: this.#id, startedMs: this.#startedMs + this.#aheadMs });
  }

  #readFacts() {
    return this.database.read(async (sql) => readUptimeFacts(sql, this.#setClock(await sql.now())));
  }

  async #beat(): Promise<void> {
    const saving = [...this.#unsaved.values()];
    await this.database.write(async (sql) => this.save(sql, await sql.now()));
    this.#heartbeatMs = performance.now();
    for (const outage of saving) if (this.#unsaved.get(outage.id) === outage) this.#unsaved.delete(outage.id);
  }

  async #look(): Promise<void> {
    const beganMs = (this.#lookedMs = performance.now());
    try {
      const { anyPending, disproves } = await this.#readFacts();
      const isDue = this.#heartbeatMs === undefined || (anyPending && beganMs - this.#heartbeatMs >= HEARTBEAT_MS);
      if (isDue || disproves || this.#unsaved.size > 0) await this.#beat();
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      this.noteOutage("storage", performance.now() - beganMs);
    }
  }

  /** Until another node has taken back the outage before this run, or has had its time to. SQLite has no other nodes. */
  async #awaitAnswer(): Promise<void> {
    if (this.database.kind === "sqlite") return;
    const endMs = performance.now() + ANSWER_WITHIN_MS;
    while (!this.#stopped && performance.now() < endMs && (await this.#readFacts()).followsOutage)
      await sleep(ANSWER_LOOK_MS);
  }
}
