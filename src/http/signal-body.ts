// Reads a signal's body within bounds. What is not kept is still drained for a while, since a sender that is cut off
// while it writes never sees its answer.
import type { IncomingMessage } from "node:http";
import { problem, type Refusal } from "../problems/problem.js";
import { behind } from "../service/ingest/signal-queue.js";
import type { Reservation } from "../service/limits/request-memory.js";
import { parseContentEncoding, measureUnpacked } from "../signals/gzip.js";
import { BODY_LIMIT_BYTES } from "../signals/signal.js";
import { GrowingBuffer } from "./growing-buffer.js";

const DRAIN_LIMIT_MS = 2000;
const DRAIN_LIMIT_BYTES = 64 * 1024 * 1024;
/** Enough for an excerpt. */
const UNVERIFIED_LIMIT_BYTES = 8192;

/** Of a body that is too large, this much of the end is kept too, since a status may stand last. */
const ENDING_BYTES = 2048;
/** How long the rest of a broken request is waited for. */
export const LATE_BYTES_MS = 500;

const tooLarge = problem("too_large", "The body is larger than 1 MiB.");

export const brokeOff = problem("bad_http", "The connection ended before the whole body had come.", {
  cause: "broke_off",
  hint: "Check that Content-Length counts the body's bytes, and that the sender stays up until it is answered.",
});

export class SignalBody {
  readonly #kept = new GrowingBuffer();
  #finish: (() => void) | undefined;
  #interrupted = false;
  /** The first thing that went wrong on the wire. */
  fault: Refusal | undefined;
  /** What came where no body was due. */
  strayBytes: Buffer | undefined;
  #lastBytes: Buffer | undefined;

  constructor(
    private readonly request: IncomingMessage,
    /** The kept bytes count here, against the bound on all bodies. */
    readonly reservation: Reservation,
  ) {}

  /** Nothing more can be read from the connection. */
  interrupt(fault: Refusal, strayBytes?: Buffer): void {
    this.fault ??= fault;
    this.strayBytes ??= strayBytes;
    this.#interrupted = true;
    this.#finish?.();
  }

  /** Whether the connection can carry another request. */
  get isWhole(): boolean {
    return this.request.complete && !this.#interrupted;
  }

  /** The end of a body that is too large, if all of it came. */
  get ending(): Buffer | undefined {
    return this.request.complete ? this.#lastBytes : undefined;
  }

  /** The body as it was meant. Stray bytes come as a whole packet, which may repeat what was announced. */
  withStrayBytes(): Buffer {
    const { bytes } = this.#kept;
    if (this.strayBytes === undefined) return bytes;
    return this.strayBytes.indexOf(bytes) === 0 ? this.strayBytes : Buffer.concat([bytes, this.strayBytes]);
  }

  /** Without a good token, only the body's beginning is kept, and it is not waited for long. */
  async read(goodToken: boolean): Promise<Buffer> {
    const { request } = this;
    const limitBytes = goodToken ? BODY_LIMIT_BYTES : UNVERIFIED_LIMIT_BYTES;
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((finish) => {
      let seenBytes = 0;
      const drain = (fault?: Refusal) => {
        this.fault ??= fault;
        timer ??= setTimeout(finish, DRAIN_LIMIT_MS);
      };
      this.#finish = finish;
      request.on("data", (chunk: Buffer) => {
        if (this.#finish === undefined) return;
        seenBytes += chunk.length;
        if (seenBytes > DRAIN_LIMIT_BYTES) finish();
        if (this.fault !== behind && !this.#keep(chunk.subarray(0, limitBytes - this.#kept.length))) drain(behind);
        if (goodToken && seenBytes > limitBytes) this.#keepLast(chunk);
        if (seenBytes > limitBytes) drain(goodToken ? tooLarge : undefined);
      });
      request.on("end", finish).on("close", () => request.complete || this.interrupt(brokeOff));
      if (!goodToken) drain();
      if (request.destroyed) this.interrupt(brokeOff);
      // One turn lets what has come so far be read.
      if (this.#interrupted) setImmediate(finish);
    });
    clearTimeout(timer);
    this.#finish = undefined;
    const { bytes } = this.#kept;
    const unpacks = goodToken && parseContentEncoding(request.headers["content-encoding"]) === "gzip";
    if (unpacks && !this.reservation.add(measureUnpacked(bytes))) this.fault = behind;
    return this.fault === behind ? Buffer.alloc(0) : bytes;
  }

  /** Waits a moment for bytes that would show the request to be broken. */
  async linger(ms: number): Promise<void> {
    if (this.#interrupted) return;
    await new Promise<void>((finish) => setTimeout((this.#finish = finish), ms));
    this.#finish = undefined;
  }

  #keepLast(chunk: Buffer): void {
    const before = this.#lastBytes ?? Buffer.alloc(0);
    this.#lastBytes = Buffer.concat([before, chunk.subarray(-ENDING_BYTES)]).subarray(-ENDING_BYTES);
  }

  #keep(bytes: Buffer): boolean {
    if (bytes.length === 0) return true;
    this.#kept.add(bytes);
    return this.reservation.add(bytes.length);
  }
}
