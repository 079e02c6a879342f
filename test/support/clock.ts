import { jest } from "@jest/globals";

/** The time by which a server judges deadlines. It runs with the real time until it is frozen, and tests move it on. */
export function testClock() {
  let [aheadMs, frozenMs] = [0, undefined as number | undefined];
  return {
    now: () => (frozenMs ?? Date.now()) + aheadMs,
    advance: (seconds: number) => void (aheadMs += Math.round(seconds * 1000)),
    freeze: (atMs = Date.now()) => void (frozenMs ??= atMs),
  };
}

/**
 * Runs `work` with performance.now() standing still, by which a server in this process paces rate limits and sweeps.
 * `work` gets the function that moves it on.
 */
export async function withElapsedTimeHeld<Result>(work: (advance: (seconds: number) => void) => Promise<Result>) {
  let nowMs = Math.ceil(performance.now());
  const held = jest.spyOn(performance, "now").mockImplementation(() => nowMs);
  try {
    return await work((seconds) => void (nowMs += seconds * 1000));
  } finally {
    held.mockRestore();
  }
}
