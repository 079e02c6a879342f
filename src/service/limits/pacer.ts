// Node accepts one new connection in each turn of its event loop, and serves every open one that is ready. So a crowd
// of requests makes each turn long, and machines queue to connect. A pacer lets that work through one piece to a turn.

/** A crowd of new connections has all turns to itself for this long, since a signal may be at the end of its queue. */
const ACCEPTING_ALONE_MS = 1000;
/** If they still keep coming, one piece of work is let through this often. */
const WHILE_ACCEPTING_MS = 2;

interface Queued {
  readonly dueMs: number;
  readonly go: () => void;
}

export class Pacer {
  #line: Queued[] = [];
  /** The line is read by this index, since taking the first of a long array moves all the others. */
  #next = 0;
  #isAccepting = false;
  /** While connections are being accepted, nothing is let through before this time. */
  #heldUntilMs: number | undefined;

  /** Work that has waited for `longestWaitMs` goes all at once. That bounds the line to what can come in that time. */
  constructor(private readonly longestWaitMs = Infinity) {}

  /** Resolves in a later turn, after all who came before. */
  wait(): Promise<void> {
    if (this.#line.length === 0) setImmediate(() => this.#advance());
    return new Promise((go) => this.#line.push({ dueMs: performance.now() + this.longestWaitMs, go }));
  }

  /** A connection was accepted in this turn. More may be behind it, and one of those may bring a signal. */
  noteConnection(): void {
    this.#isAccepting = true;
  }

  #advance(): void {
    const nowMs = performance.now();
    this.#heldUntilMs = this.#isAccepting ? (this.#heldUntilMs ?? nowMs + ACCEPTING_ALONE_MS) : undefined;
    if (nowMs >= (this.#heldUntilMs ?? nowMs)) {
      if (this.#isAccepting) this.#heldUntilMs = nowMs + WHILE_ACCEPTING_MS;
      do this.#line[this.#next++]?.go();
      while ((this.#line[this.#next]?.dueMs ?? Infinity) <= nowMs);
    }
    this.#isAccepting = false;
    if (this.#next * 2 >= this.#line.length) [this.#line, this.#next] = [this.#line.slice(this.#next), 0];
    if (this.#line.length > 0) setImmediate(() => this.#advance());
  }
}
