// Closed-loop load: each sender sends its next signal when the last has been answered.
import { median } from "./figures.js";
import { requireOk, prepareSignals, Wire, type Target } from "./wire.js";

export interface Load {
  readonly port: number;
  /** Taken in turn. */
  readonly targets: readonly Target[];
  readonly senders: number;
  readonly keepAlive: boolean;
  /** It ends at whichever comes first. */
  readonly seconds: number;
  readonly signals?: number;
  readonly makeId?: (number: number) => string;
}

export interface Sent {
  readonly answered: number;
  readonly perSecond: number;
  readonly medianMs: number;
  readonly worstMs: number;
}

let serial = 0;

/** Distinct, and in no order, as machines' ids are: ids that rise would flatter an index. */
export const makeFreshId = () => `i-${(Math.imul(++serial, 0x9e3779b1) >>> 0).toString(16).padStart(8, "0")}`;

export async function sendLoad({
  port,
  targets,
  senders,
  keepAlive,
  seconds,
  signals = Infinity,
  makeId = makeFreshId,
}: Load): Promise<Sent> {
  const makers = targets.map((target) => prepareSignals(target, !keepAlive));
  const timesMs: number[] = [];
  const startMs = performance.now();
  let sent = 0;

  async function sender(): Promise<void> {
    const kept = keepAlive ? new Wire(port) : undefined;
    for (let atMs = startMs; sent < signals && atMs < startMs + seconds * 1000; atMs = performance.now()) {
      const wire = kept ?? new Wire(port);
      const number = sent++;
      requireOk(await wire.ask(makers[number % makers.length]?.(makeId(number)) ?? ""));
      timesMs.push(performance.now() - atMs);
      if (kept === undefined) wire.close();
    }
    kept?.close();
  }

  await Promise.all(Array.from({ length: senders }, sender));
  const perSecond = (timesMs.length * 1000) / (performance.now() - startMs);
  return {
    answered: timesMs.length,
    perSecond,
    medianMs: median(timesMs),
    worstMs: timesMs.reduce((a, b) => Math.max(a, b), 0),
  };
}
