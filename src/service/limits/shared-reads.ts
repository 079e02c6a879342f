// Requests that read the same thing at the same time share one read. A request never joins a read that has begun, so
// it sees everything that was committed before it came.
import type { Pacer } from "./pacer.js";

const BATCH_LIMIT = 500;

interface Queued {
  readonly item: unknown;
  readonly read: (items: never[]) => Promise<unknown[]>;
  readonly answer: (result: Promise<never>) => void;
}

export class SharedReads {
  readonly #queues = new Map<string, Queued[]>();
  readonly #lastInLine = new Map<string, Promise<unknown>>();

  constructor(private readonly pacer: Pacer) {}

  /** `read` gives a result for each item, in order. Calls with one key must pass functions that do the same. */
  readEach<Item, Result>(key: string, item: Item, read: (items: Item[]) => Promise<Result[]>): Promise<Result> {
    return new Promise((answer) => {
      const queue = this.#queues.get(key);
      if (queue === undefined) void this.#serve(key, [{ item, read, answer }]);
      else queue.push({ item, read, answer });
    });
  }

  /** All calls in a batch get the same result. */
  readOnce<Result>(key: string, read: () => Promise<Result>): Promise<Result> {
    return this.readEach(key, undefined, async (items) => new Array<Result>(items.length).fill(await read()));
  }

  /** Begins a read once those before it with this key have ended. */
  async readInTurn<Result>(key: string, read: () => Promise<Result>): Promise<Result> {
    const result = (this.#lastInLine.get(key) ?? Promise.resolve()).then(read, read);
    this.#lastInLine.set(key, result);
    try {
      return await result;
    } finally {
      if (this.#lastInLine.get(key) === result) this.#lastInLine.delete(key);
    }
  }

  async #serve(key: string, queue: Queued[]): Promise<void> {
    this.#queues.set(key, queue);
    for (let first = queue[0]; first !== undefined; first = queue[0]) {
      const batch = queue.splice(0, BATCH_LIMIT);
      const results = first.read(batch.map(({ item }) => item as never));
      await results.catch(() => undefined);
      for (const [index, { answer }] of batch.entries()) {
        // Each goes on to build and send its answer, and the next read waits, so results never pile up.
        if (index > 0) await this.pacer.wait();
        answer(results.then((all) => all[index] as never));
      }
    }
    this.#queues.delete(key);
  }
}
