// The queue of signals. They go ahead of all other writes, and each is logged when it is on disk.
import type { Accepted, Arrival, Receipt } from "../../engine/engine.js";
import type { Reading } from "../../signals/signal.js";
import { ArrivalQueue } from "./arrival-queue.js";

export { behind, type Origin } from "./arrival-queue.js";
export type { Accepted };

export class SignalQueue extends ArrivalQueue<Reading, Accepted, Exclude<Receipt, Accepted | "delayed">> {
  protected batching() {
    return { worthwhile: this.client.engine.worthwhileBatch };
  }

  /** A reading can be far larger than its body: each control character in a form's data becomes six in JSON. */
  protected measure({ reading, excerpt }: Arrival): number {
    const signal = "signal" in reading ? reading.signal : reading.failure;
    const characters = (signal?.dataJson?.length ?? 0) + (signal?.log?.length ?? 0) + (signal?.reason?.length ?? 0);
    return 2 * (characters + excerpt.length);
  }

  protected commit(arrivals: Arrival[], handleId: string | undefined): Promise<Receipt[]> {
    return handleId === undefined
      ? this.client.run("ingestSignals", { arrivals })
      : this.client.run("ingestDelayedSignals", { handleId, arrivals });
  }

  protected override noteBatch(size: number, tookMs: number): void {
    this.metrics.countBatch(size, tookMs);
  }

  protected noteReceipt(arrival: Arrival, receipt: Exclude<Receipt, "delayed">): void {
    const accepted = "refusal" in receipt ? receipt.failure : receipt;
    if (accepted === undefined) return;
    const { project, name, id, status, outcome, state, notes } = accepted;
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
}
