// Runs a limited number of tasks at a time, urgent ones first. It is how transactions share SQLite's connections.
import { Unavailable } from "../../database.js";

export class TaskQueue {
  readonly #urgent: (() => void)[] = [];
  readonly #others: (() => void)[] = [];
  readonly #unfinished = new Set<Promise<unknown>>();
  #free: number;
  #isClosed = false;

  constructor(size: number) {
    this.#free = size;
  }

  run<Result>(task: () => Result | Promise<Result>, isUrgent = false): Promise<Result> {
    if (this.#isClosed) return Promise.reject(new Unavailable("The server is stopping."));
    const result = new Promise<void>((begin) => (isUrgent ? this.#urgent : this.#others).push(begin)).then(task);
    const end = () => {
      this.#unfinished.delete(result);
      // The result goes out, and an urgent task can come in, before the next is chosen.
      setImmediate(() => {
        this.#free++;
        this.#beginNext();
      });
    };
    this.#unfinished.add(result);
    result.then(end, end);
    this.#beginNext();
    return result;
  }

  /** Takes no more tasks, and resolves when those that it has are done. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.allSettled(this.#unfinished);
  }

  #beginNext(): void {
    const begin = this.#free > 0 ? (this.#urgent.shift() ?? this.#others.shift()) : undefined;
    if (begin === undefined) return;
    this.#free--;
    begin();
  }
}
