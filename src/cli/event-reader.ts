// Reads one handle's events, each of them once, and through outages.
import { setTimeout as sleep } from "node:timers/promises";
import { retrying, type Client, type Event } from "../client/index.js";
import { POLL_SECONDS } from "../client/wait.js";
import type { OutageReporter } from "./connection/failures.js";
import { LARGEST_PAGE } from "./paging.js";

/** Lets a storm of signals gather into pages, instead of costing the server a request for each. */
const PAUSE_MS = 100;

export class EventReader {
  #afterSeq = 0;

  constructor(
    private readonly client: Client,
    private readonly name: string,
  ) {}

  /** Reads the last few events, oldest first. Reading goes on from there. */
  async readRecent(limit: number): Promise<Event[]> {
    const { items } = await this.client.listEvents(this.name, { order: "desc", limit });
    return this.#advancePast(items.toReversed());
  }

  /** Yields the events that have come since the last reading. */
  async *readRest(): AsyncGenerator<Event[]> {
    for (;;) {
      const { items, next } = await this.client.listEvents(this.name, { after: this.#afterSeq, limit: LARGEST_PAGE });
      yield this.#advancePast(items);
      if (next === null) return;
    }
  }

  /** Yields events as they come, until the signal aborts. */
  async *follow(outages: OutageReporter, signal?: AbortSignal): AsyncGenerator<Event[]> {
    // A retry is not held, since its answer is how the end of an outage is noticed.
    const read = (attempt: number) => {
      const query = { after: this.#afterSeq, limit: LARGEST_PAGE, timeout: attempt === 0 ? POLL_SECONDS : 0, signal };
      return outages.probe(() => this.client.listEvents(this.name, query));
    };
    for (;;) {
      const { items } = await retrying(read, { signal, onRetry: outages.onRetry });
      yield this.#advancePast(items);
      if (items.length < LARGEST_PAGE) await sleep(PAUSE_MS, undefined, { signal });
    }
  }

  #advancePast(events: Event[]): Event[] {
    this.#afterSeq = events.at(-1)?.seq ?? this.#afterSeq;
    return events;
  }
}
