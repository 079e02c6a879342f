// The server's clock. It alone decides deadlines, so countdowns follow it and not the browser's.
import { useEffect, useState } from "preact/hooks";

const TICK_MS = 1000;
/** Smaller differences are the network's delay, and following them would make countdowns stutter. */
const TOLERATED_SKEW_MS = 750;

let aheadMs = 0;

export const nowMs = () => Date.now() + aheadMs;

export function setClock(serverTime: string): void {
  const skewMs = Date.parse(serverTime) - nowMs();
  if (Math.abs(skewMs) > TOLERATED_SKEW_MS) aheadMs += skewMs;
}

const watchers = new Set<(ms: number) => void>();
setInterval(() => watchers.forEach((watcher) => watcher(nowMs())), TICK_MS);

/** The time, with the component drawn again each second. */
export function useNowMs(): number {
  const [, redraw] = useState(0);
  useEffect(() => {
    watchers.add(redraw);
    return () => watchers.delete(redraw);
  }, []);
  return nowMs();
}
