/** The time by which a server judges deadlines. It runs with the real time until it is frozen, and tests move it on. */
export function testClock() {
  let [aheadMs, frozenMs] = [0, undefined as number | undefined];
  return {
    now: () => (frozenMs ?? Date.now()) + aheadMs,
    advance: (seconds: number) => void (aheadMs += Math.round(seconds * 1000)),
    freeze: () => void (frozenMs ??= Date.now()),
  };
}
