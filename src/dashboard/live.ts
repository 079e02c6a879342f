// Keeps what a page shows up to date. It polls, where a long poll would hold one of the browser's six connections to
// the server for each open tab.
import { useEffect, useState } from "preact/hooks";

const POLL_MS = 2000;
/** A slow answer lengthens the pause, so that a tab takes a bounded share of a busy server. */
const PAUSE_PER_LOAD_TIME = 4;
const LONGEST_PAUSE_MS = 15_000;

interface Live<Value> {
  /** The last answer. It stays through a failed poll, and while the first answer for new inputs is on its way. */
  readonly value?: Value;
  /** Why the last poll failed. */
  readonly error?: Error;
}

const pollers = new Set<() => void>();

/** Polls everything now, as after an action. */
export function refresh(): void {
  for (const poll of pollers) poll();
}

document.addEventListener("visibilitychange", refresh);

/** Calls `load` while the tab is visible, with its last answer for the same `inputs`. */
export function useLive<Value>(load: (previous?: Value) => Promise<Value>, inputs: readonly unknown[]): Live<Value> {
  const [live, setLive] = useState<Live<Value>>({});
  useEffect(() => {
    let value: Value | undefined;
    let timer: number | undefined;
    // An answer that was overtaken by a later poll, or by leaving the page, is dropped.
    let turn = 0;

    function stop() {
      clearTimeout(timer);
      return ++turn;
    }

    async function take(ownTurn: number) {
      const startedMs = performance.now();
      const next: Live<Value> = await load(value).then(
        (loaded) => ({ value: loaded }),
        (error: unknown) => ({ value, error: error as Error }),
      );
      if (ownTurn !== turn) return;
      value = next.value;
      setLive(next);
      const pauseMs = Math.max(POLL_MS, (performance.now() - startedMs) * PAUSE_PER_LOAD_TIME);
      timer = window.setTimeout(poll, Math.min(pauseMs, LONGEST_PAUSE_MS));
    }

    function poll() {
      const ownTurn = stop();
      if (!document.hidden || value === undefined) void take(ownTurn);
    }

    pollers.add(poll);
    poll();
    return () => {
      pollers.delete(poll);
      stop();
    };
  }, inputs);
  return live;
}
