// Puts together all that runs in a server between HTTP and the engine: token checks, queues, waiters and jobs.
import type { AcceptedCall } from "../engine/engine.js";
import type { Call } from "../machines/calls.js";
import { isUnavailable, problem, ProblemError, type Problem } from "../problems/problem.js";
import { fitHttpHint } from "../signals/client.js";
import type { Excerpt } from "../signals/excerpt.js";
import type { Reading } from "../signals/signal.js";
import { unwrap } from "../threads/rpc.js";
import { ApiKeyCheck } from "./auth/api-keys.js";
import type { Keyring } from "./auth/keyring.js";
import { RateLimit } from "./auth/rate-limit.js";
import { TokenCheck, type TokenResult } from "./auth/token-check.js";
import type { EngineClient } from "./engine-client.js";
import { CallQueue } from "./ingest/call-queue.js";
import { SignalQueue, type Accepted, type Origin } from "./ingest/signal-queue.js";
import { OverloadWatch } from "./ingest/overload.js";
import { startDeadlines } from "./jobs/deadlines.js";
import type { Job } from "./jobs/repeat.js";
import { startRetention } from "./jobs/retention.js";
import { Uptime } from "./jobs/uptime.js";
import { WebhookSender } from "./jobs/webhook-sender.js";
import { AnswerMemory } from "./limits/answer-memory.js";
import type { Pacer } from "./limits/pacer.js";
import { fitToHeap, MIB, RequestMemory } from "./limits/request-memory.js";
import { SharedReads } from "./limits/shared-reads.js";
import type { Log } from "./telemetry/log.js";
import { Metrics } from "./telemetry/metrics.js";
import { UserdataWrapper } from "./userdata/wrapper.js";
import { DataWaits } from "./waiting/data-waits.js";
import { ListWatchers } from "./waiting/list-watchers.js";
import { WaitReader } from "./waiting/wait-reader.js";
import { Waiters } from "./waiting/waiters.js";

const READY_FOR_MS = 200;

export interface ServiceSettings {
  readonly publicUrl: string;
  readonly adminKey: string;
  readonly maxWaiters: number;
  readonly maxDataWaiters: number;
  readonly liveLogs: boolean;
  readonly keepRejectionsMs: number;
  readonly version: string;
  /** This is embedded in userdata when the request gives no CA. */
  readonly userdataCa: string | undefined;
  /** The local clock, and how far the database's is ahead of it. */
  readonly clock: () => number;
  readonly aheadMs: number;
  readonly countDroppedLines: () => number;
}

export class Service {
  readonly pacer: Pacer;
  readonly reads: SharedReads;
  readonly memory = {
    signalBodies: new RequestMemory(128 * MIB),
    apiBodies: new RequestMemory(fitToHeap(64 * MIB, 1 / 8)),
    answers: new AnswerMemory(256 * MIB),
  };
  readonly apiKeys: ApiKeyCheck;
  readonly tokens: TokenCheck;
  readonly signals: SignalQueue;
  readonly calls: CallQueue;
  readonly overload: OverloadWatch;
  readonly metrics: Metrics;
  readonly uptime: Uptime;
  readonly userdata: UserdataWrapper;
  readonly waiters: Waiters;
  readonly listWatchers: ListWatchers;
  readonly waitReader: WaitReader;
  readonly dataWaits: DataWaits;
  readonly #rateLimit: RateLimit;
  readonly #jobs: Job[];
  #readiness: Promise<void> | undefined;
  stopping = false;

  constructor(
    readonly client: EngineClient,
    readonly keyring: Keyring,
    readonly log: Log,
    readonly settings: ServiceSettings,
  ) {
    this.pacer = client.pacer;
    this.reads = new SharedReads(this.pacer);
    this.metrics = new Metrics(settings.version);
    client.onCommit(({ settled, lost }) => {
      for (const { project, name, id } of lost) {
        this.metrics.countLoss(project);
        log.info({ event: "machine_lost", handle: name, project, id });
      }
      for (const settlement of settled) {
        const { name, project, state } = settlement;
        this.metrics.countSettlement(settlement);
        log.info({ event: "handle_settled", handle: name, project, state });
      }
    });
    this.uptime = new Uptime(client, log, settings.clock, settings.aheadMs);
    client.timeoutsAllowed = this.uptime.trusted;
    this.#rateLimit = new RateLimit(log, this.metrics);
    this.apiKeys = new ApiKeyCheck(client, this.reads, settings.adminKey);
    this.tokens = new TokenCheck(keyring, this.apiKeys, this.#rateLimit);
    this.signals = new SignalQueue(client, log, this.metrics, (cause, waitedMs, handleId) => {
      this.uptime.noteOutage(cause, waitedMs, handleId);
      // The last check of readiness came before this failure, so it no longer holds.
      if (cause === "storage") this.#readiness = undefined;
    });
    this.calls = new CallQueue(client, log, this.metrics, (cause, waitedMs, handleId) => {
      // A beat that was turned away cost no signal, unless storage itself has failed.
      this.uptime.noteOutage(cause === "storage" ? cause : "deaf", waitedMs, handleId);
    });
    this.calls.storesOutput = settings.liveLogs;
    this.overload = new OverloadWatch(this.calls, this.uptime);
    this.userdata = new UserdataWrapper(log);
    this.waiters = new Waiters(client, this.pacer, settings.maxWaiters);
    this.listWatchers = new ListWatchers(client, this.waiters);
    this.waitReader = new WaitReader(client, this.reads, this.memory.answers);
    this.dataWaits = new DataWaits(client, this.reads, this.memory.answers, settings.maxDataWaiters);
    this.#jobs = [
      this.overload,
      new WebhookSender(client, log),
      startDeadlines(client, log, () => this.uptime.noteOutage("storage")),
      startRetention(client, log, settings.keepRejectionsMs),
    ];
    void client.engine.died.then(() => {
      this.#readiness = undefined;
      this.#endWaits();
    });
  }

  /** Stores what came to a signal URL, as sent by whoever its token shows it to be from. */
  async receiveSignal(
    checked: TokenResult,
    { handleId, source, requestId }: Origin,
    reading: Reading,
    userAgent: string | null,
    { text: excerpt, marks }: Excerpt,
  ): Promise<Accepted | Problem> {
    const sender = "claims" in checked ? checked.claims : "unverified";
    const result = await this.signals.submit({
      handleId,
      sender,
      reading: fitHttpHint(reading, userAgent),
      source,
      userAgent,
      requestId,
      excerpt,
      marks,
    });
    if ("claims" in checked && "code" in result) this.tokens.noteRefusal(checked.claims, result);
    return result;
  }

  /** Does the same for a beat or a read of data. No excerpt is kept of a beat's body, which is a machine's output. */
  async receiveCall(
    checked: TokenResult,
    { handleId, source, requestId }: Origin,
    reading: Call,
    userAgent: string | null,
  ): Promise<AcceptedCall | Problem> {
    const sender = "claims" in checked ? checked.claims : "unverified";
    const result = await this.calls.submit({ handleId, sender, reading, source, userAgent, requestId, excerpt: "" });
    if ("claims" in checked && "code" in result) this.tokens.noteRefusal(checked.claims, result);
    return result;
  }

  /** Rejects with the part that is not ready. */
  async checkReady(): Promise<void> {
    const notReady = (part: string, why: string) =>
      new ProblemError(problem("unavailable", `The ${part} is not ready. ${why}`, { cause: part }));
    if (this.stopping) throw notReady("server", "It is stopping.");
    // Anyone may ask, and a check is a write, so those who ask together share one.
    this.#readiness ??= this.client.engine
      .check()
      .then(unwrap)
      .finally(() => setTimeout(() => (this.#readiness = undefined), READY_FOR_MS).unref());
    await this.#readiness.catch((error: unknown) => {
      throw isUnavailable(error) ? notReady("database", error.problem.detail) : error;
    });
  }

  /** This is the first step of stopping, since a listener cannot close while it holds waiters. */
  beginStopping(): void {
    this.stopping = true;
    this.#endWaits();
  }

  #endWaits(): void {
    this.waiters.stop();
    this.listWatchers.stop();
    this.dataWaits.stop();
  }

  /** This is the last step, once no more requests can come. */
  async finishStopping(): Promise<void> {
    await Promise.all([
      this.signals.finished(),
      this.calls.finished(),
      this.userdata.stop(),
      ...this.#jobs.map((job) => job.stop()),
    ]);
    await this.uptime.stop();
    this.#rateLimit.flush();
  }
}
