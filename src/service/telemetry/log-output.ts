// Standard output, written without ever waiting for its reader. What the reader has not taken is held up to a bound, and
// lines past that are dropped and counted.
import { constants, openSync, writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const BACKLOG_LIMIT_BYTES = 16 * 1024 * 1024;
const RETRY_MS = 10;
const DRAIN_LIMIT_MS = 1000;
const NEWLINE = 0x0a;

export interface LogOutput {
  write(lines: string): void;
}

/**
 * Node makes a pipe or a socket non-blocking when `process.stdout` is first used, but leaves a terminal blocking. A
 * terminal stalls too, as after Ctrl-S, so it is opened again. Where that is not allowed, it has to be used as it is.
 */
function openDescriptor(): number {
  const { fd, isTTY } = process.stdout;
  try {
    return isTTY ? openSync("/dev/stdout", constants.O_WRONLY | constants.O_NONBLOCK | constants.O_NOCTTY) : fd;
  } catch {
    return fd;
  }
}

export class StandardOutput implements LogOutput {
  droppedLines = 0;
  readonly #descriptor = openDescriptor();
  #backlog: Buffer[] = [];
  #backlogBytes = 0;

  write(lines: string): void {
    const bytes = Buffer.from(lines);
    // A batch of any size is tried while the reader keeps up.
    if (this.#backlogBytes > 0 && this.#backlogBytes + bytes.length > BACKLOG_LIMIT_BYTES) {
      this.#drop(bytes);
      return;
    }
    this.#backlogBytes += bytes.length;
    if (this.#backlog.push(bytes) === 1) this.#flush();
  }

  /** Gives a slow reader a moment to take the last lines. */
  async drain(): Promise<void> {
    const endMs = performance.now() + DRAIN_LIMIT_MS;
    do await sleep(0);
    while (this.#backlog.length > 0 && performance.now() < endMs);
  }

  #drop(bytes: Buffer): void {
    for (let at = bytes.indexOf(NEWLINE); at !== -1; at = bytes.indexOf(NEWLINE, at + 1)) this.droppedLines++;
  }

  /** Gives the part that the reader has no room for. Lines that fail for good, as on a full disk, are dropped. */
  #writeSome(bytes: Buffer): Buffer {
    let rest = bytes;
    try {
      while (rest.length > 0) rest = rest.subarray(writeSync(this.#descriptor, rest));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EAGAIN") return rest;
      this.#drop(rest);
    }
    return rest.subarray(0, 0);
  }

  #flush(): void {
    for (const [index, bytes] of this.#backlog.entries()) {
      const rest = this.#writeSome(bytes);
      this.#backlogBytes -= bytes.length - rest.length;
      if (rest.length === 0) continue;
      this.#backlog.splice(0, index + 1, rest);
      setTimeout(() => this.#flush(), RETRY_MS).unref();
      return;
    }
    this.#backlog = [];
  }
}
