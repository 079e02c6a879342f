// Work that arrives together is done together, so that it shares one sync to disk. One batch is under way at a time, and
// the next is collected meanwhile.
const BATCH_LIMIT = 500;
/** A batch passes this only when it has a single item. */
const BATCH_LIMIT_BYTES = 2 * 1024 * 1024;
/** New connections come in one to a turn of the event loop, so a small batch waits while it grows, for this long. */
const COLLECT_MS = 5;

export interface Batching {
  /** A batch of so many items goes without waiting for more. */
  readonly worthwhile: number;
  readonly limit?: number;
  readonly limitBytes?: number;
  /** A smaller batch waits for this long, whether or not it grows. */
  readonly gatherMs?: number;
}

export class Batcher<Item extends { readonly bytes: number }> {
  readonly #queue: Item[] = [];
  #running: Promise<void> | undefined;
  /** Ends the collecting of a batch early. */
  #go: (() => void) | undefined;
  /** The last item came alone, so the next one is not kept waiting for others. */
  #isQuiet = true;

  #underWay: Item[] = [];

  /** `work` must not reject. `onIdle` is called each time that the last batch is done. */
  constructor(
    private readonly batching: Batching,
    private readonly work: (batch: Item[]) => Promise<void>,
    private readonly onIdle?: () => void,
  ) {}

  get oldest(): Item | undefined {
    return this.#underWay[0] ?? this.#queue[0];
  }

  get #isFullEnough(): boolean {
    return this.#queue.length >= Math.min(this.batching.worthwhile, BATCH_LIMIT);
  }

  add(item: Item): void {
    this.#queue.push(item);
    if (this.#isFullEnough) this.#go?.();
    this.#running ??= this.#run();
  }

  /** Takes out all that waits for its turn. */
  clear(): Item[] {
    return this.#queue.splice(0);
  }

  async finished(): Promise<void> {
    await this.#running;
  }

  async #gather(ms: number): Promise<void> {
    const heldBytes = this.#queue.reduce((sum, { bytes }) => sum + bytes, 0);
    if (this.#isFullEnough || heldBytes >= (this.batching.limitBytes ?? BATCH_LIMIT_BYTES)) return;
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((go) => (timer = setTimeout((this.#go = go), ms)));
    clearTimeout(timer);
    this.#go = undefined;
  }

  async #collect(): Promise<void> {
    const endMs = performance.now() + COLLECT_MS;
    // A request is read in the turn after its connection is accepted, so one turn without growth shows nothing.
    for (let quietTurns = 0; quietTurns < 2 && !this.#isFullEnough && performance.now() < endMs;) {
      const before = this.#queue.length;
      await new Promise<void>((go) => setImmediate((this.#go = go)));
      quietTurns = this.#queue.length > before ? 0 : quietTurns + 1;
    }
    this.#go = undefined;
  }

  #takeBatch(): Item[] {
    const { limit = BATCH_LIMIT, limitBytes = BATCH_LIMIT_BYTES } = this.batching;
    let bytes = 0;
    const end = this.#queue.findIndex((item, index) => index === limit || (bytes += item.bytes) > limitBytes);
    return this.#queue.splice(0, end === -1 ? Infinity : Math.max(end, 1));
  }

  async #run(): Promise<void> {
    const { gatherMs } = this.batching;
    do {
      if (!this.#isQuiet) await (gatherMs === undefined ? this.#collect() : this.#gather(gatherMs));
      const batch = (this.#underWay = this.#takeBatch());
      await this.work(batch);
      this.#underWay = [];
      this.#isQuiet = batch.length + this.#queue.length === 1;
    } while (this.#queue.length > 0);
    this.#running = undefined;
    this.onIdle?.();
  }
}
