// Parks requests until their handle has news for them. A change is only a hint to read the database again, so a hint
// that is lost delays a waiter until the next poll and does no other harm.
import type { Output } from "../../engine/engine.js";
import { endedBadly } from "../../handles/handle.js";
import { problem, ProblemError } from "../../problems/problem.js";
import { foldId } from "../../signals/id.js";
import type { EngineClient } from "../engine-client.js";
import type { Pacer } from "../limits/pacer.js";

/** Other nodes' notifications can be lost, as they all are behind PgBouncer. */
const POLL_MS = 1000;
const HANDLES_AT_ONCE = 500;
const WOKEN_AT_ONCE = 100;

/**
 * What a waiter wants to hear of: the handle settling, any new event, an event or any news of its machines, a change by
 * its owner, or one id's result.
 */
export type Interest = "end" | "event" | "machines" | "owner" | { readonly id: string };

/** It is "over" when the time is up, the caller has left, or the server is stopping. */
export type WakeCause = "news" | "over";
export type Wake = (cause: WakeCause) => void;

export interface WaitLimits {
  /** By performance.now(). */
  readonly untilMs: number;
  readonly left: AbortSignal;
  /** It also wants to hear when the clock is held. */
  readonly wakesOnHold?: boolean;
}

interface Waiter {
  readonly interest: Interest;
  /** The timeline up to here holds nothing for it. */
  seq: number;
  readonly wakesOnHold: boolean;
  readonly wake: Wake;
}

/** Gives the earliest point from which a waiter needs to know which ids have had a result. */
function findResultsAfterSeq(waiters: readonly Waiter[]): number | undefined {
  let least: number | undefined;
  for (const { interest, seq } of waiters) if (typeof interest === "object") least = Math.min(least ?? seq, seq);
  return least;
}

type News = Output<"readNews">[number];

/** Gives how far the handle has come, in the measure that this interest goes by. */
function measureProgress(interest: Interest, { lastSeq, machineSeq, ownerChanges }: News): number {
  if (interest === "owner") return ownerChanges;
  return interest === "machines" ? lastSeq + machineSeq : lastSeq;
}

/** Gives the waiters that the news concerns, and moves the others past it. No news means that the handle is gone. */
function selectConcerned(waiters: Waiter[], news: News | undefined): Waiter[] {
  if (news === undefined) return waiters;
  const behind = waiters.filter(({ interest, seq }) => seq < measureProgress(interest, news));
  const resultIds = new Set(news.resultIds);
  const concerned = behind.filter(({ interest, seq, wakesOnHold }) => {
    if (seq < news.snapshotSeq || (wakesOnHold && news.isHeld)) return true;
    if (typeof interest === "object") return endedBadly(news.state) || resultIds.has(interest.id);
    return interest !== "end" || news.state !== "pending";
  });
  for (const waiter of behind) waiter.seq = measureProgress(waiter.interest, news);
  return concerned;
}

export class Waiters {
  readonly #parked = new Map<string, Set<Waiter>>();
  readonly #changed = new Set<string>();
  readonly #poll: NodeJS.Timeout | undefined;
  #isChecking = false;
  #isStopped = false;
  count = 0;

  constructor(
    private readonly client: EngineClient,
    private readonly pacer: Pacer,
    private readonly limit: number,
  ) {
    client.onCommit(({ changedIds }) => this.#check(changedIds));
    client.engine.onRemoteChange((handleIds) => this.#check(handleIds === "any" ? this.#parked.keys() : handleIds));
    if (client.engine.hasOtherNodes) this.#poll = setInterval(() => this.#check(this.#parked.keys()), POLL_MS);
  }

  /**
   * Holds a request in one of the places, or refuses it if none is free. `enlist` is given the way to wake it, and gives
   * the way to take it off its list again.
   */
  hold({ untilMs, left }: WaitLimits, enlist: (wake: Wake) => () => void): Promise<WakeCause> {
    if (this.#isStopped || left.aborted) return Promise.resolve("over");
    if (this.count >= this.limit)
      throw new ProblemError(problem("too_many_waiters", `${this.limit} requests are waiting already.`));
    this.count++;
    return new Promise((resolve) => {
      let isAwake = false;
      const wake: Wake = (cause) => {
        if (isAwake) return;
        isAwake = true;
        this.count--;
        delist();
        clearTimeout(timer);
        left.removeEventListener("abort", giveUp);
        resolve(cause);
      };
      const giveUp = () => wake("over");
      const timer = setTimeout(giveUp, Math.max(0, untilMs - performance.now()));
      left.addEventListener("abort", giveUp);
      const delist = enlist(wake);
    });
  }

  /** `seq` is how far the handle had come when the caller read it: for most interests, its last event. */
  park(handleId: string, seq: number, interest: Interest, limits: WaitLimits): Promise<WakeCause> {
    const { wakesOnHold = false } = limits;
    const folded = typeof interest === "object" ? { id: foldId(interest.id) } : interest;
    return this.hold(limits, (wake) => {
      const waiter = { interest: folded, seq, wakesOnHold, wake };
      const waiters = this.#parked.get(handleId) ?? new Set();
      this.#parked.set(handleId, waiters.add(waiter));
      // The handle may have changed between the caller's read and now.
      this.#check([handleId]);
      return () => {
        waiters.delete(waiter);
        if (waiters.size === 0) this.#parked.delete(handleId);
      };
    });
  }

  /** Answers everyone now, and whoever comes later at once. */
  stop(): void {
    this.#isStopped = true;
    clearInterval(this.#poll);
    for (const waiters of this.#parked.values()) for (const { wake } of waiters) wake("over");
  }

  #check(handleIds: Iterable<string>): void {
    for (const id of handleIds) if (this.#parked.has(id)) this.#changed.add(id);
    if (!this.#isChecking && this.#changed.size > 0) void this.#checkChanged();
  }

  async #checkChanged(): Promise<void> {
    this.#isChecking = true;
    while (this.#changed.size > 0) {
      const groups = new Map<string, Waiter[]>();
      for (const id of this.#changed) {
        this.#changed.delete(id);
        if (groups.set(id, [...(this.#parked.get(id) ?? [])]).size === HANDLES_AT_ONCE) break;
      }
      // If the database cannot be read, each waiter reads for itself, and so learns that.
      const concerned = await this.#findConcerned(groups).catch(() => [...groups.values()].flat());
      for (const [index, { wake }] of concerned.entries()) {
        if (index > 0 && index % WOKEN_AT_ONCE === 0) await this.pacer.wait();
        wake("news");
      }
    }
    this.#isChecking = false;
  }

  async #findConcerned(groups: Map<string, Waiter[]>): Promise<Waiter[]> {
    const handles = [...groups].map(([id, waiters]) => ({ id, resultsAfterSeq: findResultsAfterSeq(waiters) }));
    const news = new Map((await this.client.query("readNews", { handles })).map((each) => [each.id, each]));
    return [...groups].flatMap(([id, waiters]) => selectConcerned(waiters, news.get(id)));
  }
}
