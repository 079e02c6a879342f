// Reads one HTTP answer from the bytes of a connection. The answer is done at its last byte, and no sooner.

export interface Reply {
  readonly status: number;
  /** One character for each byte. It is empty if the body was discarded. */
  readonly body: string;
  /** The length of the body, without the framing of its chunks. */
  readonly bytes: number;
}

const NEWLINE = 10;

export class AnswerReader {
  /** What comes next, once the bytes of the body that are due have been taken. */
  #next: "head" | "chunk size" | "chunk end" | "trailer" | "nothing" = "head";
  #dueBytes = 0;
  /** The head, or a line of the framing, as far as it has come. */
  #text = "";
  #status = 0;
  #body = "";
  #bytes = 0;

  /** The body of an error is kept even with `discard`, since it says what went wrong. */
  constructor(private readonly discard: boolean) {}

  /** Takes the first `length` bytes of the buffer, and gives the reply once it is whole. */
  take(buffer: Buffer, length: number): Reply | undefined {
    let at = 0;
    while (at < length) {
      if (this.#dueBytes > 0) at = this.#takeBody(buffer, at, length);
      else if (this.#next === "head") at = this.#takeHead(buffer, length);
      else if (this.#next === "nothing") throw new Error("Bytes came after the end of the answer.");
      else at = this.#takeLine(buffer, at, length);
    }
    if (this.#next !== "nothing" || this.#dueBytes > 0) return undefined;
    return { status: this.#status, body: this.#body, bytes: this.#bytes };
  }

  #takeHead(buffer: Buffer, length: number): number {
    const earlier = this.#text.length;
    const text = (this.#text += buffer.toString("latin1", 0, length));
    const end = text.indexOf("\r\n\r\n");
    if (end < 0) return length;
    const head = text.slice(0, end);
    const declared = /\ncontent-length: *(\d+)/i.exec(head)?.[1];
    if (declared === undefined && !/\ntransfer-encoding: *chunked/i.test(head))
      throw new Error(`The answer does not say where it ends: ${head}`);
    this.#status = Number(head.slice(9, 12));
    this.#next = declared === undefined ? "chunk size" : "nothing";
    this.#dueBytes = Number(declared ?? 0);
    this.#text = "";
    return end + 4 - earlier;
  }

  #takeBody(buffer: Buffer, at: number, length: number): number {
    const end = Math.min(length, at + this.#dueBytes);
    if (!this.discard || this.#status !== 200) this.#body += buffer.toString("latin1", at, end);
    this.#bytes += end - at;
    this.#dueBytes -= end - at;
    return end;
  }

  #takeLine(buffer: Buffer, at: number, length: number): number {
    let end = at;
    while (end < length && buffer[end] !== NEWLINE) end++;
    this.#text += buffer.toString("latin1", at, end);
    if (end === length) return end;
    const line = this.#text.trimEnd();
    this.#text = "";
    if (this.#next === "chunk size") {
      this.#dueBytes = parseInt(line, 16);
      if (Number.isNaN(this.#dueBytes)) throw new Error(`A chunk has no size: ${line.slice(0, 40)}`);
      this.#next = this.#dueBytes === 0 ? "trailer" : "chunk end";
    } else if (line === "") this.#next = this.#next === "trailer" ? "nothing" : "chunk size";
    else if (this.#next === "chunk end") throw new Error("A chunk is longer than its size.");
    return end + 1;
  }
}
