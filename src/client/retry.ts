// Repeats a call through an outage, with a growing pause.
import { ApiError, WaitcondError } from "./errors.js";
import type { CallOptions } from "./requests.js";

export interface RetryOptions extends CallOptions {
  /** For how long the server may be unavailable at a stretch before the error is thrown. For ever unless given. */
  retrySeconds?: number;
  /** This is called with each error that will be followed by another attempt. */
  onRetry?: (error: WaitcondError) => void;
}

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;
const LONGEST_RETRY_AFTER_MS = 30_000;

/** Makes a call again while its errors are transient. It must be one that is safe to repeat. */
export async function retrying<Answer>(
  call: (attempt: number) => Promise<Answer>,
  options: RetryOptions = {},
): Promise<Answer> {
  const { signal, retrySeconds = Infinity, onRetry } = options;
  let endMs: number | undefined;
  for (let attempt = 0; ; attempt++) {
    try {
      return await call(attempt);
    } catch (error) {
      if (!(error instanceof WaitcondError && error.transient)) throw error;
      endMs ??= performance.now() + retrySeconds * 1000;
      const leftMs = endMs - performance.now();
      if (leftMs <= 0) throw error;
      onRetry?.(error);
      await sleep(Math.min(choosePauseMs(error, attempt), leftMs), signal);
    }
  }
}

function choosePauseMs(error: WaitcondError, attempt: number): number {
  const askedMs = error instanceof ApiError ? (error.retryAfterSeconds ?? 0) * 1000 : 0;
  // Jittered, so that the waiters of a restarted server do not all come back at once.
  const ownMs = Math.min(FIRST_PAUSE_MS * 2 ** attempt, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2);
  return Math.min(askedMs, LONGEST_RETRY_AFTER_MS) + ownMs;
}

export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, ms);
    function abort() {
      clearTimeout(timer);
      reject(signal?.reason as Error);
    }
    signal?.addEventListener("abort", abort, { once: true });
  });
}
