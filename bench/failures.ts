// A scenario that fails, runs out of time or loses its server becomes a missed figure, and the benchmark goes on.
import { setTimeout as sleep } from "node:timers/promises";

/** A dying server's connections break a moment before its exit is seen. */
const EXIT_LAG_MS = 500;

export type Attempt<Result> = { readonly result: Result } | { readonly failure: string };

/** Each attempt under way hears through one of these that a server has died. */
const listeners = new Set<(cause: string) => void>();

export function reportDeath(cause: string): void {
  for (const listener of listeners) listener(cause);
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
      listeners.delete(fail);
      resolve(outcome);
    }
    function fail(cause: string): void {
      end({ failure: cause.replace(/[\s|]+/g, " ").slice(0, 300) });
    }
    listeners.add(fail);
    work().then(
      (result) => end({ result }),
      (error: unknown) => sleep(EXIT_LAG_MS).then(() => fail(describeError(error))),
    );
  });
}
