// Node accepts one new connection in each turn of the event loop, and serves every open one that is ready. So a flood
// over open connections makes each turn long, and machines queue to connect. Answering it one to a turn keeps them short.

/** However long the line is. It also bounds the line, to what can come in that time. */
const HELD_AT_MOST_MS = 1000;

export class SlowLane {
  readonly #line: { readonly dueMs: number; readonly go: () => void }[] = [];

  /** Resolves in a later turn, after all who came before. */
  wait(): Promise<void> {
    if (this.#line.length === 0) setImmediate(() => this.#advance());
    return new Promise((go) => this.#line.push({ dueMs: performance.now() + HELD_AT_MOST_MS, go }));
  }

  #advance(): void {
    const nowMs = performance.now();
    const firstInTime = this.#line.findIndex(({ dueMs }) => dueMs > nowMs);
    for (const { go } of this.#line.splice(0, firstInTime === -1 ? Infinity : Math.max(firstInTime, 1))) go();
    if (this.#line.length > 0) setImmediate(() => this.#advance());
  }
}
