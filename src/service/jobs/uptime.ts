// Keeps the record of outages that timeouts tell of: when this node was up, and when it could not store signals.
// While no handle is pending and no machine beats, it writes nothing.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import QuickLRU from "quick-lru";
import type { NamedOutage, Run, UptimeRecord } from "../../engine/engine.js";
import { NEW_RUN, type OutageCause } from "../../handles/outages.js";
import { isUnavailable } from "../../problems/problem.js";
import type { EngineClient } from "../engine-client.js";
import { logFault, type Log } from "../telemetry/log.js";
import { repeat, type Job } from "./repeat.js";

const POLL_MS = 1000;
/** Another node may be the one that times a handle out, so an outage is stored soon after that is possible. */
const SHARE_WITHIN_MS = 200;
/** The outage after a kill is reckoned from the last heartbeat, so it can seem longer by this much. */
const HEARTBEAT_MS = 5000;
/** Failures that are no further apart than this are one outage. */
const SAME_OUTAGE_MS = 3000;
/** Each busy handle has an outage of its own. */
const OUTAGES_AT_ONCE = 1000;
/** This is time enough for another node to say that it was up, even one that gets no notifications. */
const ANSWER_WITHIN_MS = 2 * POLL_MS;
const ANSWER_POLL_MS = 50;

export class Uptime implements Job {
  /** Resolves once this run has been stored, or the first attempt has failed. Until then a kill leaves no outage. */
  readonly begun: Promise<void>;
  /** Resolves once the stored outages can be trusted, which takes a moment after a start. */
  readonly trusted: Promise<void>;
  /** Whether any machine can be lost, as far as this node knows. */
  anyBeating = false;
  readonly #job: Job;
  readonly #run: Run;
  readonly #latest = new QuickLRU<string, NamedOutage>({ maxSize: OUTAGES_AT_ONCE });
  readonly #unsaved = new Map<string, NamedOutage>();
  /** These two are by performance.now(). */
  #polledMs = 0;
  #heartbeatMs: number | undefined;
  #awakeMs: number | undefined;
  #isStopped = false;
  #isShareDue = false;

  /** The local `clock` tells the time while the database cannot. The database's is `aheadMs` ahead of it. */
  constructor(
    private readonly client: EngineClient,
    log: Log,
    private readonly clock: () => number,
    private aheadMs: number,
  ) {
    const { engine } = client;
    this.#run = { id: randomUUID(), startedMs: clock() + aheadMs };
    engine.setUptime(this.#record);
    engine.onRemoteChange((ids) => {
      if (ids !== "any" && ids.includes(NEW_RUN) && !this.#isStopped)
        this.#poll().catch((error: unknown) => logFault(log, error));
    });
    const first = this.#poll();
    this.begun = first.catch(() => undefined);
    this.trusted = first.then(() => this.#awaitOtherNodes()).catch(() => undefined);
    this.#job = repeat("uptime", log, async () => {
      await this.begun;
      if (this.#unsaved.size > 0 || performance.now() - this.#polledMs >= POLL_MS) await this.#poll();
      return engine.hasOtherNodes ? SHARE_WITHIN_MS : POLL_MS;
    });
  }

  /** Notes that something which began `tookMs` ago has failed just now. */
  noteOutage(cause: OutageCause, tookMs = 0, handleId?: string): void {
    const toMs = this.clock() + this.aheadMs;
    const fromMs = toMs - Math.ceil(tookMs);
    const key = `${cause} ${handleId ?? ""}`;
    const last = this.#latest.get(key);
    const goesOn = last !== undefined && fromMs - last.toMs <= SAME_OUTAGE_MS;
    const outage = goesOn
      ? { ...last, toMs: Math.max(last.toMs, toMs) }
      : { id: randomUUID(), cause, fromMs, toMs, handleId };
    this.#latest.set(key, outage);
    this.#unsaved.set(outage.id, outage);
    this.#shareWithEngine();
  }

  /** Lets the engine tell by itself that this node has been paused since. */
  noteAwake(): void {
    if (!this.anyBeating && this.#awakeMs === undefined) return;
    this.#awakeMs = this.anyBeating ? Date.now() : undefined;
    this.#shareWithEngine();
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await Promise.all([this.#job.stop(), this.trusted]);
    // Failing this, the next start reckons the outage from the last heartbeat.
    await this.#save().catch(() => undefined);
  }

  get #record(): UptimeRecord {
    return { run: this.#run, outages: [...this.#unsaved.values()], awakeMs: this.#awakeMs, isStopped: this.#isStopped };
  }

  /** A batch that fails notes an outage for each of its signals, and the engine needs only the last. */
  #shareWithEngine(): void {
    if (this.#isShareDue) return;
    this.#isShareDue = true;
    queueMicrotask(() => {
      this.#isShareDue = false;
      this.client.engine.setUptime(this.#record);
    });
  }

  async #readFacts() {
    const askedMs = this.clock();
    const facts = await this.client.query("readUptime", this.#run);
    // The database read its clock at some time between the question and the answer, and answers are slowest just
    // before an outage. So the difference is corrected only as far as this proves it wrong.
    this.aheadMs = Math.max(facts.nowMs - this.clock(), Math.min(this.aheadMs, facts.nowMs - askedMs));
    return facts;
  }

  async #save(): Promise<void> {
    const record = this.#record;
    await this.client.run("saveUptime", record);
    this.#heartbeatMs = performance.now();
    for (const outage of record.outages) if (this.#unsaved.get(outage.id) === outage) this.#unsaved.delete(outage.id);
    this.#shareWithEngine();
  }

  async #poll(): Promise<void> {
    const beganMs = (this.#polledMs = performance.now());
    try {
      const { anyPending, anyBeating, disproves } = await this.#readFacts();
      this.anyBeating = anyBeating;
      // Other nodes lose no machine while this one seems to have stalled, so then it shows a sign of life at each poll.
      const everyMs = anyBeating && this.client.engine.hasOtherNodes ? 0 : HEARTBEAT_MS;
      const isDue =
        this.#heartbeatMs === undefined || ((anyPending || anyBeating) && beganMs - this.#heartbeatMs >= everyMs);
      if (isDue || disproves || this.#unsaved.size > 0) await this.#save();
    } catch (error) {
      if (!isUnavailable(error)) throw error;
      this.noteOutage("storage", performance.now() - beganMs);
    }
  }

  /** Waits until another node has taken back the outage before this run, or has had its time to. */
  async #awaitOtherNodes(): Promise<void> {
    if (!this.client.engine.hasOtherNodes) return;
    const endMs = performance.now() + ANSWER_WITHIN_MS;
    while (!this.#isStopped && performance.now() < endMs && (await this.#readFacts()).followsOutage)
      await sleep(ANSWER_POLL_MS);
  }
}
