// A client on bare sockets. It shares two cores with the server, so it must cost as little as it can.
import { connect, type Socket } from "node:net";

export interface Reply {
  readonly status: number;
  readonly body: string;
}

export interface Target {
  readonly endpoint: string;
  readonly token: string;
}

/** One request at a time. Answers are ASCII, so their length in characters is their length in bytes. */
export class Wire {
  readonly #socket: Socket;
  #text = "";
  #pending: { resolve: (reply: Reply) => void; reject: (error: Error) => void } | undefined;

  constructor(port: number) {
    this.#socket = connect({ host: "127.0.0.1", port, noDelay: true });
    this.#socket.on("data", (bytes) => this.#take(bytes.toString("latin1")));
    this.#socket.on("error", (error) => this.#pending?.reject(error));
    this.#socket.on("end", () => this.#pending?.reject(new Error("The connection ended without an answer.")));
  }

  ask(request: string): Promise<Reply> {
    return new Promise((resolve, reject) => {
      this.#pending = { resolve, reject };
      this.#socket.write(request, "latin1");
    });
  }

  close(): void {
    this.#socket.destroy();
  }

  #take(more: string): void {
    const text = (this.#text += more);
    const bodyAt = text.indexOf("\r\n\r\n") + 4;
    if (bodyAt < 4 || text.length - bodyAt < Number(/content-length: (\d+)/i.exec(text)?.[1])) return;
    this.#text = "";
    this.#pending?.resolve({ status: Number(text.slice(9, 12)), body: text.slice(bodyAt) });
    this.#pending = undefined;
  }
}

/** Gives the function that makes a signal with some id. `close` asks the server to end the connection after it. */
export function signalsTo({ endpoint, token }: Target, close: boolean): (id: string) => string {
  const { pathname, host } = new URL(endpoint);
  const headers = `Host: ${host}\r\nUser-Agent: bench\r\nX-Auth-Token: ${token}\r\nContent-Type: application/json\r\n`;
  const head = `POST ${pathname} HTTP/1.1\r\n${headers}${close ? "Connection: close\r\n" : ""}`;
  return (id) => {
    const body = `{"status":"SUCCESS","id":"${id}","reason":"Configuration complete","data":"10.0.0.5"}`;
    return `${head}Content-Length: ${body.length}\r\n\r\n${body}`;
  };
}

export function accepted({ status, body }: Reply): void {
  if (status !== 200) throw new Error(`Answered ${status}: ${body}`);
}
