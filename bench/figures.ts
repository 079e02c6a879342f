// Rounds, medians and the table's lines.
import { options } from "./options.js";

const ROUNDS = 7;

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

type Rounding = Intl.NumberFormatOptions["roundingMode"];

const formatNumber = (value: number, roundingMode?: Rounding) =>
  value.toLocaleString("en", { maximumSignificantDigits: 3, roundingMode });

/** It is rounded outwards, so it holds the median however that is rounded. */
const formatRange = (values: readonly number[]) =>
  values.length > 1
    ? ` (${formatNumber(Math.min(...values), "floor")} to ${formatNumber(Math.max(...values), "ceil")})`
    : "";

/** Gives the median, with the least and the greatest in brackets. */
export function formatSpread(values: readonly number[], unit = ""): string {
  return `${formatNumber(median(values))}${unit}${formatRange(values)}`;
}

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
  for (let round = 0; round < (options.rounds ?? rounds); round++) {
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

/** The rounding is such that a figure that misses its target never reads as if it met it. */
function applyBound(bound: Bound, value: number, unit: string): { target: string; met: boolean; rounding: Rounding } {
  if ("least" in bound)
    return { target: `${formatNumber(bound.least)}${unit} or more`, met: value >= bound.least, rounding: "floor" };
  if ("most" in bound)
    return { target: `${formatNumber(bound.most)}${unit} or less`, met: value <= bound.most, rounding: "ceil" };
  return { target: `Under ${formatNumber(bound.under)}${unit}`, met: value < bound.under, rounding: "floor" };
}

function printFigure(
  work: string,
  measured: string,
  value: number,
  rounds: readonly number[],
  unit: string,
  bound?: Bound,
): void {
  const verdict = bound && applyBound(bound, value, unit);
  const figure = `${formatNumber(value, verdict?.rounding)}${unit}${formatRange(rounds)}`;
  printRow(work, measured, figure, verdict ? `${verdict.target}: ${verdict.met ? "met" : "**missed**"}` : "");
}

/** Prints the median of the values, and whether it meets its target. */
export function printMedian(
  work: string,
  measured: string,
  values: readonly number[],
  unit: string,
  bound: Bound,
): void {
  printFigure(work, measured, median(values), values, unit, bound);
}

/** What a measurement is compared with. Its values are from the same rounds, and in the same unit. */
export interface Baseline {
  readonly name: string;
  readonly values: readonly number[];
}

/**
 * Prints two medians and their quotient, so that a reader who divides them gets the figure. The brackets hold the
 * least and the greatest quotient of a single round.
 */
export function printRatio(
  work: string,
  values: readonly number[],
  unit: string,
  baseline: Baseline,
  bound?: Bound,
): void {
  const measured = `${formatSpread(values, unit)} against ${formatSpread(baseline.values, unit)}`;
  const rounds = values.map((value, round) => value / (baseline.values[round] ?? NaN));
  printFigure(work, measured, median(values) / median(baseline.values), rounds, ` × ${baseline.name}`, bound);
}
