// When a delivery is tried again, and how a webhook slows down for a receiver that is overloaded. `random` is from 0 to 1.

const HOUR = 3600;
/** They add up to a day and a bit. */
const RETRY_SECONDS = [2, 5, 15, 60, 300, 900, HOUR / 2, HOUR, 2 * HOUR, 4 * HOUR, 8 * HOUR, 10 * HOUR];
const TRIED_FOR_MS = 24 * HOUR * 1000;

/** A receiver cannot put its own deliveries off for longer than this at a time. */
const ASKED_LIMIT_MS = HOUR * 1000;
const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 60_000;
/** After a pause, deliveries go one at a time for at least this long. */
const RECOVERY_MS = 10_000;
const JITTER = 0.2;

/** The statuses at which Standard Webhooks has a sender slow down. */
export const OVERLOAD_STATUSES = [429, 502, 504];

/** What failed together does not come back together. A pause is never shortened, since the receiver may have asked for it. */
const addJitter = (ms: number, random: number) => Math.round(ms * (1 + JITTER * random));

/** The pause that a Retry-After asks for, in seconds or as a date. 0 when it is absent or makes no sense. */
export function parseRetryAfterMs(retryAfter: string | undefined, nowMs: number): number {
  if (retryAfter === undefined) return 0;
  const ms = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - nowMs;
  return ms > 0 ? Math.min(ms, ASKED_LIMIT_MS) : 0;
}

/**
 * When to try again after this many attempts, or null to give up. Restarts add attempts and outages add age, so a
 * delivery is given up only when it has had its share of both.
 */
export function scheduleRetryMs(attempts: number, createdMs: number, nowMs: number, random: number): number | null {
  const seconds = RETRY_SECONDS[attempts - 1];
  if (seconds === undefined && nowMs - createdMs >= TRIED_FOR_MS) return null;
  return nowMs + addJitter((seconds ?? HOUR) * 1000, random);
}

export interface Attempt {
  /** Null for a success. */
  readonly error: string | null;
  readonly overloaded?: boolean;
  /** The least pause that the receiver asked for. */
  readonly askedMs?: number;
  /** The receiver does not want the delivery again. */
  readonly gone?: boolean;
}

export interface Throttle {
  /** How often the webhook has been paused since its last success. */
  readonly pauses: number;
  /** When its latest pause ends, or ended. */
  readonly pausedUntilMs: number | null;
}

export const isPaused = ({ pausedUntilMs }: Throttle, nowMs: number) => pausedUntilMs !== null && nowMs < pausedUntilMs;

export function isRecovering({ pauses, pausedUntilMs }: Throttle, nowMs: number): boolean {
  return pauses > 0 || (pausedUntilMs !== null && nowMs < pausedUntilMs + RECOVERY_MS);
}

/** An answer that comes during a pause is to an attempt from before it, and so only its Retry-After is news. */
export function updateThrottle(throttle: Throttle, attempt: Attempt, nowMs: number, random: number): Throttle {
  const { error, overloaded = false, askedMs = 0 } = attempt;
  const pause = (pauses: number, ms: number) => ({ pauses, pausedUntilMs: nowMs + addJitter(ms, random) });
  if (isPaused(throttle, nowMs))
    return isPaused(throttle, nowMs + askedMs) ? throttle : pause(throttle.pauses, askedMs);
  if (error === null) return throttle.pauses === 0 ? throttle : { ...throttle, pauses: 0 };
  if (!overloaded && askedMs === 0) return throttle;
  const backOffMs = Math.min(FIRST_PAUSE_MS * 2 ** throttle.pauses, LONGEST_PAUSE_MS);
  return pause(throttle.pauses + 1, Math.max(backOffMs, askedMs));
}
