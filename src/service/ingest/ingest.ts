// Takes arrivals to the engine in batches. Each is logged, and then answered, only after its commit. A batch never waits
// for a handle that is busy: that handle's arrivals move to a queue of their own, and wait there.
import type { Accepted, Arrival, Receipt } from "../../engine/engine.js";
import type { OutageCause } from "../../handles/outages.js";
import { isUnavailable, problem, ProblemError, type Problem } from "../../problems/problem.js";
import type { EngineClient } from "../engine-client.js";
import { fitToHeap, MIB, RequestMemory, type Reservation } from "../limits/request-memory.js";
import { logFault, recordSafely, type Log } from "../telemetry/log.js";
import type { Metrics } from "../telemetry/metrics.js";
import { Batcher } from "./batcher.js";

export type { Accepted };

/** This is twice a storm of 10,000. */
const QUEUE_LIMIT = 20_000;

export const behind = problem("unavailable", "More signals are waiting to be stored than the server can hold.", {
  cause: "behind",
});

const handleBehind = { ...behind, detail: "More signals are waiting for this handle than the server can hold." };

export type Origin = Pick<Arrival, "handleId" | "source" | "requestId">;

interface Queued {
  readonly arrival: Arrival;
  readonly bytes: number;
  /** By performance.now(). */
  readonly queuedMs: number;
  /** Counts it against the share of busy handles. */
  delayed?: Reservation;
  readonly answer: (result: Accepted | Problem) => void;
}

/** A reading can be far larger than its body: each control character in a form's data becomes six in JSON. */
function measureArrival({ reading, excerpt }: Arrival): number {
  const signal = "signal" in reading ? reading.signal : reading.failure;
  const characters = (signal?.dataJson?.length ?? 0) + (signal?.log?.length ?? 0) + (signal?.reason?.length ?? 0);
  return 2 * (characters + excerpt.length);
}

export class Ingest {
  /** The arrivals that have no answer yet. */
  queued = 0;
  readonly #memory = new RequestMemory(fitToHeap(128 * MIB, 1 / 4));
  /** Busy handles may take only a part of the queue and of its memory. */
  readonly #delayedMemory = new RequestMemory(this.#memory.limitBytes / 4);
  #delayedCount = 0;
  readonly #batcher: Batcher<Queued>;
  readonly #delayed = new Map<string, Batcher<Queued>>();

  constructor(
    private readonly client: Pick<EngineClient, "run" | "engine">,
    private readonly log: Log,
    private readonly metrics: Metrics,
    /** Is told of each signal that left no trace on its handle, how long it had waited, and whether that handle was the cause. */
    private readonly onLost: (cause: OutageCause, waitedMs: number, handleId?: string) => void,
  ) {
    this.#batcher = new Batcher(client.engine.worthwhileBatch, (batch) => this.#store(batch));
  }

  submit(arrival: Arrival): Promise<Accepted | Problem> {
    return new Promise((resolve) => {
      const bytes = measureArrival(arrival);
      const reservation = this.#memory.reserve();
      const queued: Queued = {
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
    else if (refusal.code === "unavailable") this.onLost(refusal === behind ? "behind" : "storage", waitedMs);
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

  #delay(queued: Queued, handleId: string): void {
    queued.delayed = this.#delayedMemory.reserve();
    if (++this.#delayedCount > QUEUE_LIMIT / 2 || !queued.delayed.add(queued.bytes)) {
      queued.answer(this.turnAway(queued.arrival, handleBehind, 0, handleId));
      return;
    }
    const work = (batch: Queued[]) => this.#store(batch, handleId);
    const batcher =
      this.#delayed.get(handleId) ??
      new Batcher(this.client.engine.worthwhileBatch, work, () => this.#delayed.delete(handleId));
    this.#delayed.set(handleId, batcher);
    batcher.add(queued);
  }

  /** Sends arrivals after those of their handle that are delayed already, so that they keep their order. Gives the rest. */
  #passOnDelayed(batch: Queued[]): Queued[] {
    return batch.filter((queued) => {
      const { handleId } = queued.arrival;
      const isDelayed = handleId !== null && this.#delayed.has(handleId);
      if (isDelayed) this.#delay(queued, handleId);
      return !isDelayed;
    });
  }

  /** With a `handleId`, all arrivals are for that busy handle. */
  async #store(given: Queued[], handleId?: string): Promise<void> {
    const batch = handleId === undefined && this.#delayed.size > 0 ? this.#passOnDelayed(given) : given;
    if (batch.length === 0) return;
    const arrivals = batch.map(({ arrival }) => arrival);
    const beganMs = performance.now();
    let receipts: Receipt[];
    try {
      receipts = await (handleId === undefined
        ? this.client.run("ingestSignals", { arrivals })
        : this.client.run("ingestDelayedSignals", { handleId, arrivals }));
    } catch (error) {
      return this.#recover(batch, handleId, error);
    }
    recordSafely(this.log, () => this.metrics.countBatch(batch.length, performance.now() - beganMs));
    const delayed = batch.filter((queued, index) => {
      const receipt = receipts[index] ?? "delayed";
      if (receipt === "delayed") return true;
      recordSafely(this.log, () => this.#logReceipt(queued.arrival, receipt));
      queued.answer("refusal" in receipt ? receipt.refusal : receipt);
      return false;
    });
    if (handleId !== undefined) return this.#store(delayed, handleId);
    for (const queued of delayed) this.#delay(queued, queued.arrival.handleId ?? "");
  }

  /** Deals with a batch whose transaction failed. Any error but an outage is a definite rollback. */
  async #recover(batch: Queued[], handleId: string | undefined, error: unknown): Promise<void> {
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

  #logReceipt(arrival: Arrival, receipt: Exclude<Receipt, "delayed">): void {
    if ("refusal" in receipt) {
      if (receipt.failure !== undefined) this.#logReceipt(arrival, receipt.failure);
      this.#logRefusal(arrival, receipt.refusal, receipt.handle);
      return;
    }
    const { project, name, id, status, outcome, state, notes } = receipt;
    this.metrics.countSignal(project, outcome);
    this.log.info({
      event: "signal_accepted",
      handle: name,
      project,
      id,
      status,
      outcome,
      state,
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
