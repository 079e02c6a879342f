// The server's clock. It alone decides deadlines, so countdowns follow it and not the browser's.
import { createStore } from "./store.js";

const TICK_MS = 1000;
/** Following smaller differences would make countdowns stutter. */
const TOLERATED_SKEW_MS = 750;

let aheadMs = 0;

export const nowMs = () => Date.now() + aheadMs;

const ticks = createStore(0);
const tick = () => ticks.set(ticks.get() + 1);
setInterval(() => document.hidden || tick(), TICK_MS);

/**
 * Takes the time in an answer to a request that was sent at `askedMs`, by `nowMs`. The server read its clock at some
 * moment between then and now, so only a time outside that span shows that the clocks differ.
 */
export function setClock(serverTime: string, askedMs: number): void {
  const serverMs = Date.parse(serverTime);
  if (serverMs >= askedMs - TOLERATED_SKEW_MS && serverMs <= nowMs() + TOLERATED_SKEW_MS) return;
  aheadMs = serverMs - Date.now();
  tick();
}

/** Draws the component again each second. */
export const useTicks = () => ticks.use();
