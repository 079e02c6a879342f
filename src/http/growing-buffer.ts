const NOTHING: Buffer = Buffer.alloc(0);

/** A body's chunks, copied into one buffer. A chunk costs far more than its bytes, and may be one byte long. */
export class GrowingBuffer {
  #room = NOTHING;
  length = 0;

  add(chunk: Buffer): void {
    // Most bodies are one chunk, which needs no copy.
    if (this.length === 0) {
      this.#room = chunk;
      this.length = chunk.length;
      return;
    }
    const needed = this.length + chunk.length;
    if (needed > this.#room.length) this.#room = Buffer.concat([this.#room], Math.max(needed, 2 * this.length));
    this.length += chunk.copy(this.#room, this.length);
  }

  get bytes(): Buffer {
    return this.#room.subarray(0, this.length);
  }
}
