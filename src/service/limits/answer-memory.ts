// Bounds the memory that large answers take between them, from when they are built until their callers have taken them.
// Bytes that several answers share count once. When room is short, callers who have stopped reading are cut off.
import { setTimeout as sleep } from "node:timers/promises";
import { problem, ProblemError } from "../../problems/problem.js";

/** Data of up to this size is built without waiting for room. */
export const SMALL_DATA_BYTES = 1024 * 1024;
/** A caller who has taken nothing for this long may be cut off. */
const STALLED_MS = 5000;
const ROOM_WAIT_LIMIT_MS = 10_000;
const ROOM_POLL_MS = 20;

export const tooBusy = (detail: string) =>
  new ProblemError(
    problem("unavailable", detail, {
      title: "The server is too busy just now",
      cause: "memory",
      hint: "Try again after the seconds in Retry-After.",
    }),
  );

const noRoom = () => tooBusy("More large answers are being sent than the server can hold.");

export class AnswerMemory {
  heldBytes = 0;
  readonly #holders = new Map<Uint8Array, number>();
  /** When each answer that waits for its caller began to wait, oldest first. */
  readonly #stalled = new Map<Lease, { readonly sinceMs: number; readonly cut: () => void }>();
  #lastBuild: Promise<unknown> = Promise.resolve();

  constructor(private readonly limitBytes: number) {}

  lease(): Lease {
    return new Lease(this);
  }

  count(chunk: Uint8Array, change: 1 | -1): void {
    const before = this.#holders.get(chunk) ?? 0;
    if (before + change === 0) this.#holders.delete(chunk);
    else this.#holders.set(chunk, before + change);
    if (before === 0 || before + change === 0) this.heldBytes += change * chunk.length;
  }

  /** Waits for a caller to take some of its answer. `cut` ends the connection, and with it that wait. */
  async awaitCaller(lease: Lease, taken: Promise<void>, cut: () => void): Promise<void> {
    this.#stalled.set(lease, { sinceMs: performance.now(), cut });
    await taken;
    this.#stalled.delete(lease);
  }

  /** Says whether so many more bytes fit, once stalled callers have been cut off as far as needed. */
  makeRoom(bytes: number): boolean {
    const fits = () => this.heldBytes + bytes <= this.limitBytes;
    for (const [lease, { sinceMs, cut }] of this.#stalled) {
      if (fits() || performance.now() - sinceMs < STALLED_MS) break;
      this.#stalled.delete(lease);
      lease.release();
      cut();
    }
    return fits();
  }

  requireRoom(): void {
    if (!this.makeRoom(0)) throw noRoom();
  }

  /** Runs `build` when about so many bytes fit, and no other is running. It must have its result leased when it ends. */
  buildLarge<Built>(bytes: number, build: () => Promise<Built>): Promise<Built> {
    const endMs = performance.now() + ROOM_WAIT_LIMIT_MS;
    const built = this.#lastBuild.then(async () => {
      while (!this.makeRoom(Math.min(bytes, this.limitBytes / 2))) {
        if (performance.now() >= endMs) throw noRoom();
        await sleep(ROOM_POLL_MS);
      }
      return build();
    });
    const forget = () => undefined;
    this.#lastBuild = built.then(forget, forget);
    return built;
  }
}

/** The bytes that one answer, or one cache, holds. */
export class Lease {
  #chunks: Set<Uint8Array> | undefined;
  #onRelease: (() => void)[] | undefined;
  #isReleased = false;

  constructor(private readonly memory: AnswerMemory) {}

  hold(chunks: readonly Uint8Array[]): void {
    if (this.#isReleased) return;
    const held = (this.#chunks ??= new Set());
    for (const chunk of chunks) if (held.size < held.add(chunk).size) this.memory.count(chunk, 1);
  }

  drop(chunks: Iterable<Uint8Array>): void {
    for (const chunk of chunks) if (this.#chunks?.delete(chunk)) this.memory.count(chunk, -1);
  }

  /** Calls `listener` at once if the lease has been released already. */
  onRelease(listener: () => void): void {
    if (this.#isReleased) listener();
    else (this.#onRelease ??= []).push(listener);
  }

  release(): void {
    this.#isReleased = true;
    this.drop(this.#chunks ?? []);
    for (const listener of this.#onRelease?.splice(0) ?? []) listener();
  }
}
