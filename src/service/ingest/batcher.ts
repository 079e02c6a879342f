// Work that arrives together is done together, so that it shares one sync to disk. One batch is under way at a time.
const BATCH_LIMIT = 500;
/** A batch passes this only when it has a single item. */
const BATCH_LIMIT_BYTES = 2 * 1024 * 1024;
/** New connections come in one to a turn of the event loop, so a batch collects while its queue grows, for this long. */
const COLLECT_MS = 5;

export class Batcher<Item extends { readonly bytes: number }> {
  readonly #queue: Item[] = [];
  #running: Promise<void> | undefined;

  /** `work` must not reject. `onIdle` is called each time that the last batch is done. */
  constructor(
    private readonly work: (batch: Item[]) => Promise<void>,
    private readonly onIdle?: () => void,
  ) {}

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

  #takeBatch(): Item[] {
    let bytes = 0;
    const end = this.#queue.findIndex(
      (item, index) => index === BATCH_LIMIT || (bytes += item.bytes) > BATCH_LIMIT_BYTES,
    );
    return this.#queue.splice(0, end === -1 ? Infinity : Math.max(end, 1));
  }

  async #run(): Promise<void> {
    do {
      await new Promise(setImmediate);
      await this.#collect();
      await this.work(this.#takeBatch());
    } while (this.#queue.length > 0);
    this.#running = undefined;
    this.onIdle?.();
  }
}
