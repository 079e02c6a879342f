// Takes arrivals to the store in batches. Each is logged, and then answered, only after its commit.
import type { OutageCause } from "../handles/outages.js";
import { problem, ProblemError, type Problem } from "../problems/problem.js";
import { storeArrivals, type Accepted, type Arrival, type Receipt } from "../store/arrivals.js";
import { Unavailable, type Database } from "../store/database.js";
import { Batcher } from "./batcher.js";
import { logFault, recordSafely, type Log } from "./log.js";
import type { Metrics } from "./metrics.js";

export type { Accepted, Arrival };

/** Twice a storm of 10,000. */
const QUEUE_LIMIT = 20_000;
/** For all bodies that are being read or wait in the queue. */
const HELD_LIMIT_BYTES = 128 * 1024 * 1024;

export const behind = problem("unavailable", "More signals are waiting to be stored than the server can hold.", {
  cause: "behind",
});

export type Origin = Pick<Arrival, "handleId" | "source" | "requestId">;

interface Queued {
  readonly arrival: Arrival;
  /** By performance.now(). */
  readonly queuedMs: number;
  readonly answer: (result: Accepted | Problem) => void;
}

export class Intake {
  readonly #batcher = new Batcher<Queued>((batch) => this.#store(batch));
  #heldBytes = 0;

  constructor(
    private readonly database: Database,
    private readonly log: Log,
    private readonly metrics: Metrics,
    /** Is told of each signal that left no trace on its handle, and how long it had waited. */
    private readonly onLost: (cause: OutageCause, waitedMs: number) => void,
  ) {}

  get queued(): number {
    return this.#batcher.length;
  }

  /** Counts bytes of a body against the bound, or frees them when negative. Says whether all are within it. */
  hold(bytes: number): boolean {
    this.#heldBytes += bytes;
    return this.#heldBytes <= HELD_LIMIT_BYTES;
  }

  submit(arrival: Arrival): Promise<Accepted | Problem> {
    if (this.#batcher.length >= QUEUE_LIMIT) return Promise.resolve(this.turnAway(arrival, behind));
    return new Promise((answer) => this.#batcher.add({ arrival, answer, queuedMs: performance.now() }));
  }

  /** For a refusal that cannot be stored, and so is in the log alone. */
  turnAway(origin: Origin, refusal: Problem, waitedMs = 0): Problem {
    if (refusal.code === "unavailable") this.onLost(refusal === behind ? "behind" : "storage", waitedMs);
    if (refusal.code === "internal_error") this.onLost("fault", waitedMs);
    recordSafely(this.log, () => this.#logRefusal(origin, refusal, undefined));
    return refusal;
  }

  /** The same for whatever was thrown on a signal's way. */
  fail(origin: Origin, error: unknown, waitedMs = 0): Problem {
    if (error instanceof ProblemError) return this.turnAway(origin, error.problem, waitedMs);
    logFault(this.log, error, { request_id: origin.requestId });
    return this.turnAway(origin, problem("internal_error", "The signal was not stored."), waitedMs);
  }

  finished(): Promise<void> {
    return this.#batcher.finished();
  }

  async #store(batch: Queued[]): Promise<void> {
    const beganMs = performance.now();
    let receipts: Receipt[];
    try {
      receipts = await storeArrivals(
        this.database,
        batch.map(({ arrival }) => arrival),
      );
    } catch (error) {
      return this.#recover(batch, error);
    }
    recordSafely(this.log, () => this.metrics.countBatch(batch.length, performance.now() - beganMs));
    receipts.forEach((receipt, index) => {
      const queued = batch[index];
      if (queued === undefined) return;
      recordSafely(this.log, () => this.#logReceipt(queued.arrival, receipt));
      queued.answer("rejection" in receipt ? receipt.rejection.refusal : receipt);
    });
  }

  /** For a batch whose transaction failed. Any error but `Unavailable` is a definite rollback. */
  async #recover(batch: Queued[], error: unknown): Promise<void> {
    const isOutage = error instanceof Unavailable;
    if (!isOutage && batch.length > 1) {
      // One at a time, so that the arrivals that are not to blame are stored.
      for (const queued of batch) await this.#store([queued]);
      return;
    }
    // Those behind would each wait out the same outage in turn.
    for (const { arrival, answer, queuedMs } of isOutage ? [...batch, ...this.#batcher.clear()] : batch)
      answer(this.fail(arrival, error, performance.now() - queuedMs));
  }

  #logReceipt(arrival: Arrival, receipt: Receipt): void {
    if ("rejection" in receipt) {
      if (receipt.failure !== undefined) this.#logReceipt(arrival, receipt.failure);
      this.#logRefusal(arrival, receipt.rejection.refusal, receipt.handle);
      return;
    }
    const { handle, id, status, outcome, notes } = receipt;
    this.metrics.countSignal(handle.project, outcome);
    this.log.info({
      event: "signal_accepted",
      handle: handle.name,
      project: handle.project,
      id,
      status,
      outcome,
      state: handle.state,
      notes: notes.length === 0 ? undefined : notes.map(({ code }) => code),
      source: arrival.source,
      request_id: arrival.requestId,
    });
  }

  #logRefusal(
    { handleId, source, requestId }: Origin,
    refusal: Problem,
    handle: { name: string; project: string } | undefined,
  ): void {
    const { code, cause, detail } = refusal;
    const about =
      handle === undefined ? { handle: null, handle_id: handleId } : { handle: handle.name, project: handle.project };
    this.metrics.countRefusal(handle?.project, code);
    this.log.warn({ event: "signal_rejected", code, cause, detail, ...about, source, request_id: requestId });
  }
}
