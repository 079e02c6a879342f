// The server's clock. It alone decides deadlines, so countdowns follow it and not the browser's.
import { createStore } from "./store.js";

const TICK_MS = 1000;
/** Smaller differences are the network's delay, and following them would make countdowns stutter. */
const TOLERATED_SKEW_MS = 750;

let aheadMs = 0;

export const nowMs = () => Date.now() + aheadMs;

const ticks = createStore(0);
const tick = () => ticks.set(ticks.get() + 1);
setInterval(() => document.hidden || tick(), TICK_MS);

export function setClock(serverTime: string): void {
  const skewMs = Date.parse(serverTime) - nowMs();
  if (Math.abs(skewMs) <= TOLERATED_SKEW_MS) return;
  aheadMs += skewMs;
  tick();
}

/** Draws the component again each second. */
export const useTicks = () => ticks.use();
