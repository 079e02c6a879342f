import { findMedians } from "../../../src/machines/fleet/median.js";

function medianOfSorted(sorted: number[]) {
  return sorted.length === 0 ? null : Math.round((sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2);
}

it.each([1, 2, 7, 1009])("gives the medians that a sort gives, among up to %d different times", (different) => {
  for (let length = 0; length < 200; length++) {
    const times = Array.from({ length }, (_, at) => 10 * ((at * 7919 + length) % different));
    const sorted = times.toSorted((a, b) => a - b);
    expect(findMedians(times)).toEqual({
      medianMs: medianOfSorted(sorted),
      medianOfOthersMs: medianOfSorted(sorted.slice(0, -1)),
    });
  }
});
