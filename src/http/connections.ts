// Keeps a server's connections within the system's limit on open files. Past that limit Node resets every new
// connection without a word, a signal's like any other.
import type { Server } from "node:http";
import type { Socket } from "node:net";
import { Server as TlsServer } from "node:tls";
import type { Service } from "../service/service.js";

const LOG_EVERY_MS = 1000;

export interface ConnectionLimits {
  readonly maxConnections: number;
  /** The rest of the connections are kept for signals. */
  readonly maxApiRequests: number;
}

export class Connections {
  #open = 0;
  #apiRequests = 0;
  /** The connections on which no request waits for its answer, longest idle first. */
  readonly #idle = new Set<Socket>();
  #unlogged = 0;

  constructor(
    private readonly service: Service,
    private readonly limits: ConnectionLimits,
  ) {}

  watch(server: Server): void {
    const onClose = () => this.#open--;
    server.on("connection", (socket: Socket) => {
      this.service.pacer.noteConnection();
      socket.on("close", onClose);
      if (++this.#open > this.limits.maxConnections) this.#closeOne(socket);
    });
    server.on(server instanceof TlsServer ? "secureConnection" : "connection", (socket: Socket) => {
      this.noteIdle(socket);
      socket.on("close", () => this.#idle.delete(socket));
    });
  }

  noteBusy(socket: Socket): void {
    this.#idle.delete(socket);
  }

  noteIdle(socket: Socket): void {
    if (!socket.destroyed) this.#idle.add(socket);
  }

  /** Gives the function that ends the request's share, or undefined if the API has used up its connections. */
  admitApiRequest(): (() => void) | undefined {
    if (this.#apiRequests >= this.limits.maxApiRequests) return undefined;
    this.#apiRequests++;
    return () => {
      this.#apiRequests--;
    };
  }

  /** Closes the connection that has been idle for longest, or else the new one. */
  #closeOne(newest: Socket): void {
    const [closed = newest] = this.#idle;
    this.#idle.delete(closed);
    // One that has never been answered may have been about to bring a signal.
    if (closed.bytesWritten === 0) this.service.uptime.noteOutage("connections");
    closed.destroy();
    if (this.#unlogged++ === 0) setTimeout(() => this.#log(), LOG_EVERY_MS).unref();
  }

  #log(): void {
    const detail = `The limit on open files allows ${this.limits.maxConnections} connections. Raise it.`;
    this.service.log.warn({ event: "connections_closed", count: this.#unlogged, detail });
    this.#unlogged = 0;
  }
}
