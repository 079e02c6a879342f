// A client on bare sockets. It shares two cores with the server, so it must cost as little as it can.
import { connect, type Socket } from "node:net";
import { AnswerReader, type Reply } from "./answer-reader.js";

export interface Target {
  readonly endpoint: string;
  readonly token: string;
}

interface Pending {
  readonly reader: AnswerReader;
  readonly resolve: (reply: Reply) => void;
  readonly reject: (error: unknown) => void;
}

/** Every connection reads into this one buffer, so a body that is discarded allocates nothing. */
const buffer = Buffer.allocUnsafe(256 * 1024);

/** One connection, with one request at a time. Requests and answers are ASCII. */
export class Wire {
  readonly #socket: Socket;
  #pending: Pending | undefined;
  #failure: unknown;

  constructor(port: number) {
    const callback = (length: number) => {
      this.#take(length);
      return true;
    };
    this.#socket = connect({ host: "127.0.0.1", port, noDelay: true, onread: { buffer, callback } });
    this.#socket.on("error", (error) => this.#fail(error));
    this.#socket.on("close", () => this.#pending?.reject(this.#explainEnd()));
  }

  /** Resolves at the answer's last byte. With `discard`, the body of a 200 is only counted. */
  ask(request: string, discard = false): Promise<Reply> {
    return new Promise((resolve, reject) => {
      if (this.#socket.destroyed) throw this.#explainEnd();
      this.#pending = { reader: new AnswerReader(discard), resolve, reject };
      this.#socket.write(request, "latin1");
    });
  }

  /** Takes nothing from the connection until `resume`, so the server's writes back up. */
  pause(): this {
    this.#socket.pause();
    return this;
  }

  resume(): void {
    this.#socket.resume();
  }

  close(): void {
    this.#socket.destroy();
  }

  #take(length: number): void {
    try {
      if (this.#pending === undefined) throw new Error("Bytes came that no request asked for.");
      const reply = this.#pending.reader.take(buffer, length);
      if (reply === undefined) return;
      this.#pending.resolve(reply);
      this.#pending = undefined;
    } catch (error) {
      this.#fail(error);
    }
  }

  #fail(error: unknown): void {
    this.#failure = error;
    this.close();
  }

  #explainEnd(): unknown {
    return this.#failure ?? new Error("The connection ended before the answer did.");
  }
}

/** Gives the function that makes a signal with some id. `close` asks the server to end the connection after it. */
export function prepareSignals({ endpoint, token }: Target, close: boolean): (id: string) => string {
  const { pathname, host } = new URL(endpoint);
  const headers = `Host: ${host}\r\nUser-Agent: bench\r\nX-Auth-Token: ${token}\r\nContent-Type: application/json\r\n`;
  const head = `POST ${pathname} HTTP/1.1\r\n${headers}${close ? "Connection: close\r\n" : ""}`;
  return (id) => {
    const body = `{"status":"SUCCESS","id":"${id}","reason":"Configuration complete","data":"10.0.0.5"}`;
    return `${head}Content-Length: ${body.length}\r\n\r\n${body}`;
  };
}

export function requireOk({ status, body }: Reply): void {
  if (status !== 200) throw new Error(`Answered ${status}: ${body}`);
}
