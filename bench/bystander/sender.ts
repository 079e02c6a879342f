// The process that sends the bystanders, so that the heavy work's client cannot delay them. It is told in turn where
// to send, when to start and when to stop, and answers the first and the last.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { makeFreshId } from "../load.js";
import { prepareSignals, requireOk, Wire, type Target } from "../wire.js";

export interface Orders {
  readonly port: number;
  readonly target: Target;
}

export interface Report {
  /** The wait of each bystander, including those that went wrong. */
  readonly timesMs: number[];
  /** What went wrong, once for each bystander that was not counted. */
  readonly misses: string[];
}

const EVERY_MS = 20;
const WARM_UP_SIGNALS = 100;
/** An answer that has not come so long after the stop is given up. */
const PATIENCE_MS = 30_000;

const [{ port, target }] = (await once(process, "message")) as [Orders];
const makeSignal = prepareSignals(target, true);
const open = new Set<Wire>();

async function send(report: Report): Promise<void> {
  const startMs = performance.now();
  const wire = new Wire(port);
  open.add(wire);
  try {
    const reply = await wire.ask(makeSignal(makeFreshId()));
    requireOk(reply);
    if (!reply.body.includes('"counted":true')) throw new Error(`Not counted: ${reply.body}`);
  } catch (error) {
    report.misses.push((error as Error).message);
  }
  report.timesMs.push(performance.now() - startMs);
  wire.close();
  open.delete(wire);
}

/** Keeps to the schedule whether or not earlier signals have been answered. */
async function sendUntilStopped(): Promise<Report> {
  const report: Report = { timesMs: [], misses: [] };
  const orders = { stop: false };
  process.once("message", () => (orders.stop = true));
  const sent = [];
  for (let nextMs = performance.now(); !orders.stop; nextMs += EVERY_MS) {
    await sleep(Math.max(0, nextMs - performance.now()));
    sent.push(send(report));
  }
  setTimeout(() => open.forEach((wire) => wire.close()), PATIENCE_MS);
  await Promise.all(sent);
  return report;
}

process.once("disconnect", () => process.exit());
const warmUp: Report = { timesMs: [], misses: [] };
while (warmUp.timesMs.length < WARM_UP_SIGNALS) await send(warmUp);
process.send?.(warmUp);
await once(process, "message");
process.send?.(await sendUntilStopped());
