// Watches whether this node keeps up with beats. While it does not, it slows their pace. And it stores each time in
// which it may have heard them late, which then counts as no machine's silence, on any node.
import { PAUSED_MS } from "../../handles/outages.js";
import type { Job } from "../jobs/repeat.js";
import type { Uptime } from "../jobs/uptime.js";
import type { CallQueue } from "./call-queue.js";

const TICK_MS = 250;
/** A beat usually waits for a fifth of this. */
const QUEUED_MS = 500;
/** When the event loop is this busy with requests, more may be waiting in the system's queue, where nothing sees them. */
const BUSY = { utilization: 0.9, requestsPerSecond: 100 };
/** Fewer beats than this are not what overloads a node, so slowing them would not help. */
const CROWD = { queued: 200, perSecond: 500 };
/** It falls by half in about a minute and a half. */
const SLOWDOWN = { fall: 0.998, fallsBelowUtilization: 0.7, most: 120 };

interface Load {
  readonly elapsedMs: number;
  readonly utilization: number;
  /** The requests to handles' URLs in that time, and the calls among them. */
  readonly requests: number;
  readonly calls: number;
  readonly queued: number;
  readonly longestWaitMs: number;
  /** The pace that the last machine was given. */
  readonly paceSeconds: number;
}

/** Gives the next slowdown, and for how long beats may have been heard late. */
export function judgeLoad(load: Load, slowdown: number): { slowdown: number; lateMs: number } {
  const { elapsedMs, utilization, requests, calls, queued, longestWaitMs, paceSeconds } = load;
  const perSecond = (count: number) => (count * 1000) / elapsedMs;
  const isBusy = utilization > BUSY.utilization && perSecond(requests) > BUSY.requestsPerSecond;
  const isQueueing = longestWaitMs > QUEUED_MS;
  const lateMs = Math.max(isBusy || elapsedMs > PAUSED_MS ? elapsedMs : 0, isQueueing ? longestWaitMs : 0);
  // Machines take up a new pace only at their next beat, so to double it more often than once a pace would overshoot.
  const rise = 2 ** (TICK_MS / 1000 / paceSeconds);
  if ((isBusy && perSecond(calls) > CROWD.perSecond) || (isQueueing && queued > CROWD.queued))
    return { slowdown: Math.min(slowdown * rise, SLOWDOWN.most), lateMs };
  const hasRoom = utilization < SLOWDOWN.fallsBelowUtilization && !isQueueing;
  return { slowdown: hasRoom ? Math.max(1, slowdown * SLOWDOWN.fall) : slowdown, lateMs };
}

export class OverloadWatch implements Job {
  readonly #timer = setInterval(() => this.#tick(), TICK_MS).unref();
  #lastMs = performance.now();
  #lastUse = performance.eventLoopUtilization();
  #requests = 0;
  #calls = 0;

  constructor(
    private readonly queue: CallQueue,
    private readonly uptime: Uptime,
  ) {}

  noteRequest(isCall: boolean): void {
    this.#requests++;
    if (isCall) this.#calls++;
  }

  stop(): Promise<void> {
    clearInterval(this.#timer);
    return Promise.resolve();
  }

  #tick(): void {
    const { queue, uptime } = this;
    const [nowMs, use] = [performance.now(), performance.eventLoopUtilization()];
    const waits = queue.measureWaits();
    const load = {
      elapsedMs: nowMs - this.#lastMs,
      utilization: performance.eventLoopUtilization(use, this.#lastUse).utilization,
      requests: this.#requests,
      calls: this.#calls,
      queued: queue.queued,
      longestWaitMs: waits.sharedMs,
      paceSeconds: queue.lastPaceSeconds,
    };
    [this.#lastMs, this.#lastUse, this.#requests, this.#calls] = [nowMs, use, 0, 0];
    const { slowdown, lateMs } = judgeLoad(load, queue.slowdown);
    queue.slowdown = slowdown;
    if (load.calls > 0) uptime.anyBeating = true;
    uptime.noteAwake();
    if (!uptime.anyBeating) return;
    if (lateMs > 0) uptime.noteOutage("slow", lateMs);
    for (const [handleId, waitedMs] of waits.byBusyHandle)
      if (waitedMs > QUEUED_MS) uptime.noteOutage("slow", waitedMs, handleId);
  }
}
