// Bounds the memory that requests' bodies take between them.
import { getHeapStatistics } from "node:v8";

export const MIB = 1024 * 1024;

/** Larger bodies may fill only three quarters of a budget, so that they never crowd out an ordinary request. */
const ORDINARY_BYTES = 32 * 1024;

/** Lowers a limit on what is held as JavaScript values to a share of the heap. */
export function fitToHeap(limitBytes: number, share: number): number {
  return Math.min(limitBytes, getHeapStatistics().heap_size_limit * share);
}

export class RequestMemory {
  heldBytes = 0;

  constructor(readonly limitBytes: number) {}

  /** Gives an empty reservation for one request. */
  reserve(): Reservation {
    return new Reservation(this);
  }
}

export class Reservation {
  #bytes = 0;

  constructor(private readonly memory: RequestMemory) {}

  /** Whether the work of reading these bytes is worth a turn of the event loop to itself. */
  get isLarge(): boolean {
    return this.#bytes > ORDINARY_BYTES;
  }

  /** Counts more bytes, and says whether they are within the budget. They count until `release` either way. */
  add(bytes: number): boolean {
    const { memory } = this;
    this.#bytes += bytes;
    memory.heldBytes += bytes;
    return memory.heldBytes <= memory.limitBytes * (this.isLarge ? 0.75 : 1);
  }

  release(): void {
    this.memory.heldBytes -= this.#bytes;
    this.#bytes = 0;
  }
}
