// Rounds, medians and the table's lines.
const ROUNDS = 7;

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;
}

const number = (value: number) => value.toLocaleString("en", { maximumSignificantDigits: 3 });

/** The median, with the least and the greatest in brackets. */
export function formatSpread(values: readonly number[], unit = ""): string {
  const range = values.length > 1 ? ` (${number(Math.min(...values))} to ${number(Math.max(...values))})` : "";
  return `${number(median(values))}${unit}${range}`;
}

/** Round by round, so that a slow spell of the machine falls on both sides. */
export const ratios = (a: readonly number[], b: readonly number[]) =>
  a.map((value, round) => value / (b[round] ?? NaN));

/**
 * Runs each measurement once to warm up, and then all of them in turn, round after round. A measurement that is
 * undefined gives no values.
 */
export async function interleave<Name extends string>(
  measurements: Record<Name, (() => Promise<number>) | undefined>,
  rounds = ROUNDS,
): Promise<Record<Name, number[]>> {
  const entries = Object.entries<(() => Promise<number>) | undefined>(measurements).map(([name, measure]) => ({
    name,
    measure,
    values: [] as number[],
  }));
  for (const { measure } of entries) await measure?.();
  for (let round = 0; round < rounds; round++) {
    for (const { measure, values } of round % 2 === 0 ? entries : entries.toReversed()) {
      if (measure !== undefined) values.push(await measure());
    }
  }
  return Object.fromEntries(entries.map(({ name, values }) => [name, values])) as Record<Name, number[]>;
}

export function printRow(...cells: string[]): void {
  console.log(`| ${cells.join(" | ")} |`);
}

/** A failure misses the target whatever else was measured, and makes the benchmark exit with 1. */
export function printFailure(work: string, cause: string, figure = ""): void {
  printRow(work, cause, figure, "**missed**");
  process.exitCode = 1;
}

export type Bound = { least: number } | { most: number } | { under: number };

function readBound(bound: Bound, value: number, unit: string): { target: string; met: boolean } {
  if ("least" in bound) return { target: `${number(bound.least)}${unit} or more`, met: value >= bound.least };
  if ("most" in bound) return { target: `${number(bound.most)}${unit} or less`, met: value <= bound.most };
  return { target: `Under ${number(bound.under)}${unit}`, met: value < bound.under };
}

/** Prints a figure, and whether it meets its target if it has one. */
export function judge(work: string, measured: string, values: readonly number[], unit: string, bound?: Bound): void {
  if (bound === undefined) {
    printRow(work, measured, formatSpread(values, unit), "");
    return;
  }
  const { target, met } = readBound(bound, median(values), unit);
  printRow(work, measured, formatSpread(values, unit), `${target}: ${met ? "met" : "**missed**"}`);
}
