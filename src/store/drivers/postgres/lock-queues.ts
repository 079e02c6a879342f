// Retries transactions that did not get a lock, and lines up those that want the same one. So however many requests
// wait for a locked row, they use one connection between them, and only for a short try at a time.
import { LockConflict } from "./faults.js";

const LOCK_WAIT_LIMIT_MS = 5000;

interface Queue {
  /** Resolves when the last transaction in line has ended. */
  last: Promise<unknown>;
  /** The latest conflict, and when the unbroken run of conflicts began, by performance.now(). */
  blocked?: { readonly conflict: LockConflict; readonly sinceMs: number };
}

async function retry<Result>(queue: Queue, queuedMs: number, attempt: () => Promise<Result>): Promise<Result> {
  for (;;) {
    const beganMs = performance.now();
    const { blocked } = queue;
    // Time spent behind transactions that got their lock does not count against the limit.
    if (blocked !== undefined && beganMs - Math.max(blocked.sinceMs, queuedMs) >= LOCK_WAIT_LIMIT_MS)
      throw blocked.conflict;
    queue.blocked = undefined;
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof LockConflict)) throw error;
      queue.blocked = { conflict: error, sinceMs: blocked?.sinceMs ?? beganMs };
    }
  }
}

export class LockQueues {
  readonly #queues = new Map<string, Queue>();

  /** Without a key, the transaction waits for no other. */
  run<Result>(key: string | undefined, attempt: () => Promise<Result>): Promise<Result> {
    const queuedMs = performance.now();
    if (key === undefined) return retry({ last: Promise.resolve() }, queuedMs, attempt);
    const queue = this.#queues.get(key) ?? { last: Promise.resolve() };
    const result = queue.last.then(() => retry(queue, queuedMs, attempt));
    const leave = () => queue.last === ended && this.#queues.delete(key);
    const ended: Promise<unknown> = result.then(leave, leave);
    queue.last = ended;
    this.#queues.set(key, queue);
    return result;
  }
}
