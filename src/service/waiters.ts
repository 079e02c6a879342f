// Parks requests until their handle has news for them. A change is only a hint to look at the database again, so a
// hint that is lost delays a waiter until the next poll and does no other harm.
import { endedBadly } from "../handles/handle.js";
import { problem, ProblemError } from "../problems/problem.js";
import { foldId } from "../signals/id.js";
import type { Database, Sql } from "../store/database.js";
import { marksOf, resultIdsAfter, type Mark } from "../store/timeline.js";

/** Other nodes' notifications can be lost, as they all are behind PgBouncer. SQLite has no other nodes. */
const POLL_MS = 1000;

/** The handle settling, any new event, or one id's result. */
export type Interest = "end" | "event" | { readonly id: string };

/** "over" when the time is up, the caller has left, or the server is stopping. */
export type Waking = "news" | "over";

export interface Patience {
  /** By performance.now(). */
  readonly untilMs: number;
  readonly left: AbortSignal;
}

interface Waiter {
  readonly interest: Interest;
  /** The timeline up to here holds nothing for it. */
  seq: number;
  readonly wake: (waking: Waking) => void;
}

async function withNews(sql: Sql, waiters: Waiter[], mark: Mark | undefined): Promise<Waiter[]> {
  if (mark === undefined) return waiters;
  const behind = waiters.filter(({ seq }) => seq < mark.last_seq);
  const oldestSeq = behind.reduce(
    (least, { interest, seq }) => (typeof interest === "object" ? Math.min(least, seq) : least),
    Infinity,
  );
  const results = new Set(oldestSeq === Infinity ? [] : (await resultIdsAfter(sql, mark.pk, oldestSeq)).map(foldId));
  const woken = behind.filter(({ interest, seq }) => {
    if (seq < (mark.snapshot_seq ?? 0)) return true;
    if (typeof interest === "object") return endedBadly(mark.state) || results.has(interest.id);
    return interest === "event" || mark.state !== "pending";
  });
  for (const waiter of behind) waiter.seq = mark.last_seq;
  return woken;
}

export class Waiters {
  readonly #parked = new Map<string, Set<Waiter>>();
  readonly #changed = new Set<string>();
  readonly #poll: NodeJS.Timeout | undefined;
  #looking = false;
  #stopped = false;
  count = 0;

  constructor(
    private readonly database: Database,
    private readonly limit: number,
  ) {
    database.onChange((handleIds) => this.#lookAt(handleIds === "any" ? this.#parked.keys() : handleIds));
    if (database.kind === "postgres") this.#poll = setInterval(() => this.#lookAt(this.#parked.keys()), POLL_MS);
  }

  /** `seq` is the handle's last event as the caller saw it. */
  park(handleId: string, seq: number, interest: Interest, { untilMs, left }: Patience): Promise<Waking> {
    if (this.#stopped || left.aborted) return Promise.resolve("over");
    if (this.count >= this.limit)
      throw new ProblemError(problem("too_many_waiters", `${this.limit} requests are waiting already.`));
    const waiters = this.#parked.get(handleId) ?? new Set();
    return new Promise((resolve) => {
      const wake = (waking: Waking) => {
        if (!waiters.delete(waiter)) return;
        if (waiters.size === 0) this.#parked.delete(handleId);
        this.count--;
        clearTimeout(timer);
        left.removeEventListener("abort", giveUp);
        resolve(waking);
      };
      const giveUp = () => wake("over");
      const timer = setTimeout(giveUp, Math.max(0, untilMs - performance.now()));
      const waiter = { interest: typeof interest === "object" ? { id: foldId(interest.id) } : interest, seq, wake };
      left.addEventListener("abort", giveUp);
      this.#parked.set(handleId, waiters.add(waiter));
      this.count++;
      // The handle may have changed between the caller's look and now.
      setImmediate(() => this.#lookAt([handleId]));
    });
  }

  /** Answers everyone now, and whoever comes later at once. */
  stop(): void {
    this.#stopped = true;
    clearInterval(this.#poll);
    for (const waiters of this.#parked.values()) for (const { wake } of waiters) wake("over");
  }

  #lookAt(handleIds: Iterable<string>): void {
    for (const id of handleIds) if (this.#parked.has(id)) this.#changed.add(id);
    if (!this.#looking) void this.#look();
  }

  async #look(): Promise<void> {
    this.#looking = true;
    while (this.#changed.size > 0) {
      const groups = new Map([...this.#changed].map((id) => [id, [...(this.#parked.get(id) ?? [])]]));
      this.#changed.clear();
      // If the database cannot be read, each waiter looks for itself, and so learns that.
      const woken = await this.#findWoken(groups).catch(() => [...groups.values()]);
      for (const { wake } of woken.flat()) wake("news");
    }
    this.#looking = false;
  }

  #findWoken(groups: Map<string, Waiter[]>): Promise<Waiter[][]> {
    return this.database.read(async (sql) => {
      const marks = new Map((await marksOf(sql, [...groups.keys()])).map((mark) => [mark.id, mark]));
      const woken = [];
      for (const [id, waiters] of groups) woken.push(await withNews(sql, waiters, marks.get(id)));
      return woken;
    });
  }
}
