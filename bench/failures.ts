// A scenario that fails, runs out of time or loses its server becomes a missed figure, and the benchmark goes on.
import { isDeepStrictEqual } from "node:util";

/** A dying server's connections break a moment before its exit is seen. */
const EXIT_LAG_MS = 500;

export type Attempt<Result> = { result: Result; failure?: undefined } | { result?: undefined; failure: string };

/** The attempts under way, innermost last, each as the function that fails it. */
const attempts = new Set<(cause: string) => void>();

export function reportDeath(cause: string): void {
  [...attempts].at(-1)?.(cause);
}

export function requireEqual(what: string, actual: unknown, expected: unknown): void {
  if (!isDeepStrictEqual(actual, expected))
    throw new Error(`${what}: ${JSON.stringify(actual)}, where ${JSON.stringify(expected)} is right.`);
}

function describeError(error: unknown): string {
  const cause = error instanceof Error && error.cause instanceof Error ? `: ${error.cause.message}` : "";
  return `${error instanceof Error ? error.message : String(error)}${cause}`;
}

/** Work that is given up is not awaited. It fails by itself once the clean-up has stopped its servers. */
export function attempt<Result>(work: () => Promise<Result>, limitSeconds: number): Promise<Attempt<Result>> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => fail(`It was not done after ${limitSeconds} s.`), limitSeconds * 1000);
    function end(outcome: Attempt<Result>): void {
      clearTimeout(timer);
      attempts.delete(fail);
      resolve(outcome);
    }
    function fail(cause: string): void {
      end({ failure: cause.replace(/[\s|]+/g, " ").slice(0, 300) });
    }
    attempts.add(fail);
    work().then(
      (result) => end({ result }),
      (error: unknown) => setTimeout(() => fail(describeError(error)), EXIT_LAG_MS),
    );
  });
}
