let last = 0;

/** The time in microseconds, made to rise with each call, so that rows of one millisecond keep their order. */
export function nextPosition(nowMs: number): number {
  return (last = Math.max(last + 1, nowMs * 1000));
}
