// Takes arrivals to the engine in batches. Each is logged, and then answered, only after its commit. A batch never waits
// for a handle that is busy: that handle's arrivals move to a queue of their own, and wait there.
import type { Arrival, Delayed, Refused } from "../../engine/engine.js";
import type { OutageCause } from "../../handles/outages.js";
import { isUnavailable, problem, ProblemError, type Problem } from "../../problems/problem.js";
import type { EngineClient } from "../engine-client.js";
import { fitToHeap, MIB, RequestMemory, type Reservation } from "../limits/request-memory.js";
import { logFault, recordSafely, type Log } from "../telemetry/log.js";
import type { Metrics } from "../telemetry/metrics.js";
import { Batcher, type Batching } from "./batcher.js";

/** This is twice a storm of 10,000. */
const QUEUE_LIMIT = 20_000;

export const behind = problem("unavailable", "More signals are waiting to be stored than the server can hold.", {
  cause: "behind",
});

const handleBehind = { ...behind, detail: "More signals are waiting for this handle than the server can hold." };

export type Origin = Pick<Arrival, "handleId" | "source" | "requestId">;

interface Queued<Content extends object, Accepted> {
  readonly arrival: Arrival<Content>;
  readonly bytes: number;
  /** By performance.now(). */
  readonly queuedMs: number;
  /** Counts it against the share of busy handles. */
  delayed?: Reservation;
  readonly answer: (result: Accepted | Problem) => void;
}

/** A subclass says how one kind of arrival is stored and logged. */
export abstract class ArrivalQueue<
  Content extends object,
  Accepted extends object,
  Refusing extends Refused = Refused,
> {
  /** The arrivals that have no answer yet. */
  queued = 0;
  readonly #memory = new RequestMemory(fitToHeap(128 * MIB, 1 / 4));
  /** Busy handles may take only a part of the queue and of its memory. */
  readonly #delayedMemory = new RequestMemory(this.#memory.limitBytes / 4);
  #delayedCount = 0;
  readonly #batcher: Batcher<Queued<Content, Accepted>>;
  readonly #delayed = new Map<string, Batcher<Queued<Content, Accepted>>>();

  constructor(
    protected readonly client: Pick<EngineClient, "run" | "engine">,
    protected readonly log: Log,
    protected readonly metrics: Metrics,
    /** Is told of each signal that left no trace on its handle, how long it had waited, and whether that handle was the cause. */
    private readonly onLost: (cause: OutageCause, waitedMs: number, handleId?: string) => void,
  ) {
    this.#batcher = new Batcher(this.batching(), (batch) => this.#store(batch));
  }

  protected abstract batching(): Batching;
  /** Gives the memory that an arrival holds. */
  protected abstract measure(arrival: Arrival<Content>): number;
  /** Runs the command that stores a batch. With a `handleId`, all arrivals are for that busy handle. */
  protected abstract commit(
    arrivals: Arrival<Content>[],
    handleId: string | undefined,
  ): Promise<(Accepted | Refusing | Delayed)[]>;
  protected abstract noteReceipt(arrival: Arrival<Content>, receipt: Accepted | Refusing): void;
  protected noteBatch?(size: number, tookMs: number): void;

  /** Gives how long the oldest arrival without an answer has waited: in the shared queue, and for each busy handle. */
  measureWaits() {
    const measure = ({ oldest }: Batcher<Queued<Content, Accepted>>) =>
      oldest ? performance.now() - oldest.queuedMs : 0;
    const byBusyHandle = [...this.#delayed].map(([handleId, batcher]) => [handleId, measure(batcher)] as const);
    return { sharedMs: measure(this.#batcher), byBusyHandle };
  }

  submit(arrival: Arrival<Content>): Promise<Accepted | Problem> {
    return new Promise((resolve) => {
      const bytes = this.measure(arrival);
      const reservation = this.#memory.reserve();
      const queued: Queued<Content, Accepted> = {
        arrival,
        bytes,
        queuedMs: performance.now(),
        answer: (result) => {
          this.queued--;
          reservation.release();
          if (queued.delayed !== undefined) this.#delayedCount--;
          queued.delayed?.release();
          resolve(result);
        },
      };
      if (++this.queued > QUEUE_LIMIT || !reservation.add(bytes)) queued.answer(this.turnAway(arrival, behind));
      else this.#batcher.add(queued);
    });
  }

  /** Logs a refusal that cannot be stored. `busyId` is the handle to blame, so that no other's timeout tells of it. */
  turnAway(origin: Origin, refusal: Problem, waitedMs = 0, busyId?: string): Problem {
    if (busyId !== undefined) this.onLost("busy", waitedMs, busyId);
    else if (refusal.code === "unavailable" && refusal.cause !== "memory")
      this.onLost(refusal === behind ? "behind" : "storage", waitedMs);
    else if (refusal.code === "internal_error") this.onLost("fault", waitedMs);
    recordSafely(this.log, () => this.#logRefusal(origin, refusal, undefined));
    return refusal;
  }

  /** Does the same for whatever was thrown on a signal's way. */
  fail(origin: Origin, error: unknown, waitedMs = 0, delayedId?: string): Problem {
    if (error instanceof ProblemError)
      return this.turnAway(origin, error.problem, waitedMs, error.problem.cause === "locked" ? delayedId : undefined);
    logFault(this.log, error, { request_id: origin.requestId });
    return this.turnAway(origin, problem("internal_error", "The signal was not stored."), waitedMs);
  }

  async finished(): Promise<void> {
    await this.#batcher.finished();
    await Promise.all([...this.#delayed.values()].map((batcher) => batcher.finished()));
  }

  #delay(queued: Queued<Content, Accepted>, handleId: string): void {
    queued.delayed = this.#delayedMemory.reserve();
    if (++this.#delayedCount > QUEUE_LIMIT / 2 || !queued.delayed.add(queued.bytes)) {
      queued.answer(this.turnAway(queued.arrival, handleBehind, 0, handleId));
      return;
    }
    const work = (batch: Queued<Content, Accepted>[]) => this.#store(batch, handleId);
    const batcher =
      this.#delayed.get(handleId) ?? new Batcher(this.batching(), work, () => this.#delayed.delete(handleId));
    this.#delayed.set(handleId, batcher);
    batcher.add(queued);
  }

  /** Sends arrivals after those of their handle that are delayed already, so that they keep their order. Gives the rest. */
  #passOnDelayed(batch: Queued<Content, Accepted>[]): Queued<Content, Accepted>[] {
    return batch.filter((queued) => {
      const { handleId } = queued.arrival;
      const isDelayed = handleId !== null && this.#delayed.has(handleId);
      if (isDelayed) this.#delay(queued, handleId);
      return !isDelayed;
    });
  }

  /** With a `handleId`, all arrivals are for that busy handle. */
  async #store(given: Queued<Content, Accepted>[], handleId?: string): Promise<void> {
    const batch = handleId === undefined && this.#delayed.size > 0 ? this.#passOnDelayed(given) : given;
    if (batch.length === 0) return;
    const arrivals = batch.map(({ arrival }) => arrival);
    const beganMs = performance.now();
    let receipts: (Accepted | Refusing | Delayed)[];
    try {
      receipts = await this.commit(arrivals, handleId);
    } catch (error) {
      return this.#recover(batch, handleId, error);
    }
    recordSafely(this.log, () => this.noteBatch?.(batch.length, performance.now() - beganMs));
    const delayed = batch.filter((queued, index) => {
      const receipt = receipts[index] ?? "delayed";
      if (receipt === "delayed") return true;
      recordSafely(this.log, () => {
        this.noteReceipt(queued.arrival, receipt);
        if ("refusal" in receipt) this.#logRefusal(queued.arrival, receipt.refusal, receipt.handle);
      });
      queued.answer("refusal" in receipt ? receipt.refusal : receipt);
      return false;
    });
    if (handleId !== undefined) return this.#store(delayed, handleId);
    for (const queued of delayed) this.#delay(queued, queued.arrival.handleId ?? "");
  }

  /** Deals with a batch whose transaction failed. Any error but an outage is a definite rollback. */
  async #recover(batch: Queued<Content, Accepted>[], handleId: string | undefined, error: unknown): Promise<void> {
    const isOutage = isUnavailable(error);
    if (!isOutage && batch.length > 1) {
      // One at a time, so that the arrivals that are not to blame are stored.
      for (const queued of batch) await this.#store([queued], handleId);
      return;
    }
    // Those behind would each wait out the same outage in turn.
    const batcher = handleId === undefined ? this.#batcher : this.#delayed.get(handleId);
    for (const { arrival, answer, queuedMs } of isOutage ? [...batch, ...(batcher?.clear() ?? [])] : batch)
      answer(this.fail(arrival, error, performance.now() - queuedMs, handleId));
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
