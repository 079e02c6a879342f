// Holds back floods of requests without a good token, so that they cost no writes. A good token never comes here.
import QuickLRU from "quick-lru";
import type { Log } from "../telemetry/log.js";
import type { Metrics } from "../telemetry/metrics.js";

interface Rate {
  readonly burst: number;
  readonly perSecond: number;
}

const EACH_ADDRESS: Rate = { burst: 200, perSecond: 20 };
/** This holds back a flood from many addresses. */
const ALL_TOGETHER: Rate = { burst: 5000, perSecond: 500 };
const ADDRESSES_KEPT = 10_000;
const ADDRESSES_LOGGED = 100;
const LOG_EVERY_MS = 1000;

/** An allowance is the time at which it will be whole again. Gives that after one more request, if one is left. */
function spend(wholeAtMs: number, { burst, perSecond }: Rate, nowMs: number): number | undefined {
  const next = Math.max(wholeAtMs, nowMs) + 1000 / perSecond;
  return next - nowMs <= (burst * 1000) / perSecond ? next : undefined;
}

export class RateLimit {
  readonly #allowances = new QuickLRU<string, number>({ maxSize: ADDRESSES_KEPT });
  #common = 0;
  readonly #unlogged = new Map<string, number>();

  constructor(
    private readonly log: Log,
    private readonly metrics: Metrics,
  ) {}

  allows(source: string): boolean {
    const nowMs = performance.now();
    const own = spend(this.#allowances.get(source) ?? 0, EACH_ADDRESS, nowMs);
    const common = spend(this.#common, ALL_TOGETHER, nowMs);
    if (own === undefined || common === undefined) {
      this.#count(source);
      return false;
    }
    this.#allowances.set(source, own);
    this.#common = common;
    return true;
  }

  #count(source: string): void {
    this.metrics.countRefusal(undefined, "rate_limited");
    if (this.#unlogged.size === 0) setTimeout(() => this.flush(), LOG_EVERY_MS).unref();
    const key = this.#unlogged.has(source) || this.#unlogged.size < ADDRESSES_LOGGED ? source : "others";
    this.#unlogged.set(key, (this.#unlogged.get(key) ?? 0) + 1);
  }

  flush(): void {
    for (const [source, count] of this.#unlogged) {
      const detail = `${count} requests without a good token were turned away.`;
      this.log.warn({ event: "signal_rejected", code: "rate_limited", detail, handle: null, source, count });
    }
    this.#unlogged.clear();
  }
}
