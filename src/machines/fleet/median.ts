// Medians in linear time. To sort the times of a large fleet would hold a thread for many milliseconds.

/** Reorders the values so that the one at `rank` is where a sort would put it, with none greater before it. */
function select(values: number[], rank: number): number {
  for (let low = 0, high = values.length - 1; low < high;) {
    const pivot = values[low + Math.floor(Math.random() * (high - low + 1))] ?? 0;
    let [left, right] = [low, high];
    while (left <= right) {
      while ((values[left] ?? 0) < pivot) left++;
      while ((values[right] ?? 0) > pivot) right--;
      if (left > right) break;
      const moved = values[left] ?? 0;
      values[left++] = values[right] ?? 0;
      values[right--] = moved;
    }
    if (right < rank) low = left;
    if (rank < left) high = right;
  }
  return values[rank] ?? 0;
}

export interface Medians {
  readonly medianMs: number | null;
  /** The median without one of the times that are above it. It is the same whichever is left out. */
  readonly medianOfOthersMs: number | null;
}

/** Reorders the times that it is given. */
export function findMedians(timesMs: number[]): Medians {
  if (timesMs.length < 2) return { medianMs: timesMs[0] ?? null, medianOfOthersMs: null };
  const middle = timesMs.length >> 1;
  const upper = select(timesMs, middle);
  const lower = timesMs.slice(0, middle).reduce((a, b) => Math.max(a, b));
  const between = Math.round((lower + upper) / 2);
  return timesMs.length % 2 === 0
    ? { medianMs: between, medianOfOthersMs: lower }
    : { medianMs: upper, medianOfOthersMs: between };
}
