// The queue of machines' beats and reads. They come after signals, and are gathered for longer: nobody waits for a
// beat's answer, and fewer transactions cost less. A beat that is taken is not logged.
import type { Arrival, Refused, AcceptedCall } from "../../engine/engine.js";
import type { Call } from "../../machines/calls.js";
import { USUAL_PACE_SECONDS } from "../../machines/silence.js";
import { ArrivalQueue } from "./arrival-queue.js";

/** A signal waits for the batch that is under way, so it stays small. */
const BATCH_LIMIT = 100;
const BATCH_LIMIT_BYTES = 512 * 1024;
const GATHER_MS = 100;

export class CallQueue extends ArrivalQueue<Call, AcceptedCall> {
  /** The pace of beats is this many times the usual. */
  slowdown = 1;
  lastPaceSeconds = USUAL_PACE_SECONDS;
  storesOutput = true;

  protected batching() {
    return { worthwhile: BATCH_LIMIT, limit: BATCH_LIMIT, limitBytes: BATCH_LIMIT_BYTES, gatherMs: GATHER_MS };
  }

  protected measure({ reading }: Arrival<Call>): number {
    return "beat" in reading ? reading.beat.bytes.length : 0;
  }

  protected commit(arrivals: Arrival<Call>[], handleId: string | undefined) {
    const batch = { arrivals, slowdown: this.slowdown, storesOutput: this.storesOutput };
    return handleId === undefined
      ? this.client.run("ingestCalls", batch)
      : this.client.run("ingestDelayedCalls", { ...batch, handleId });
  }

  protected noteReceipt(_: Arrival<Call>, receipt: AcceptedCall | Refused): void {
    if (!("answer" in receipt) || receipt.answer === undefined) return;
    this.metrics.countBeat(receipt.project);
    if (receipt.answer.every > 0) this.lastPaceSeconds = receipt.answer.every;
  }
}
