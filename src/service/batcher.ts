// Work that arrives together is done together, so that it shares one sync to disk. One batch is under way at a time.
const BATCH_LIMIT = 1000;
/** New connections come in one to a turn of the event loop, so a batch collects while its queue grows, for this long. */
const COLLECT_MS = 5;

export class Batcher<Item> {
  readonly #queue: Item[] = [];
  #running: Promise<void> | undefined;

  /** `work` must not reject. */
  constructor(private readonly work: (batch: Item[]) => Promise<void>) {}

  get length(): number {
    return this.#queue.length;
  }

  add(item: Item): void {
    this.#queue.push(item);
    this.#running ??= this.#run();
  }

  /** Takes out all that waits for its turn. */
  clear(): Item[] {
    return this.#queue.splice(0);
  }

  async finished(): Promise<void> {
    await this.#running;
  }

  async #collect(): Promise<void> {
    const endMs = performance.now() + COLLECT_MS;
    let before = 0;
    while (this.#queue.length > before && this.#queue.length < BATCH_LIMIT && performance.now() < endMs) {
      before = this.#queue.length;
      await new Promise(setImmediate);
    }
  }

  async #run(): Promise<void> {
    do {
      await new Promise(setImmediate);
      await this.#collect();
      await this.work(this.#queue.splice(0, BATCH_LIMIT));
    } while (this.#queue.length > 0);
    this.#running = undefined;
  }
}
