// Gives the TLS listeners a new certificate without a restart, and logs their failed handshakes.
import type { Server } from "node:http";
import type { Socket } from "node:net";
import { Server as TlsServer } from "node:tls";
import { readTls, type Tls } from "../config/tls.js";
import { StartError } from "../problems/problem.js";
import type { Log } from "../service/telemetry/log.js";
import { formatTime } from "../text/time.js";

const FAILURES_LOGGED_EACH_SECOND = 10;

export class TlsListeners {
  readonly #listeners: TlsServer[] = [];
  readonly #addresses = new WeakMap<Socket, string | undefined>();
  #failures = 0;

  constructor(
    private tls: Tls,
    private readonly log: Log,
  ) {}

  /** Passes over a listener that speaks plain HTTP. */
  add(listener: Server): void {
    if (!(listener instanceof TlsServer)) return;
    this.#listeners.push(listener);
    listener.on("connection", (socket: Socket) => {
      // Closing does not reach a connection that is still in its handshake, so such a one must not keep the process.
      socket.unref();
      // By the time that a handshake fails the client has often hung up, and the system has forgotten its address.
      this.#addresses.set(socket, socket.remoteAddress);
    });
    listener.on("tlsClientError", (error, socket) => this.#logFailure(error, socket));
  }

  /** A machine that does not trust the certificate never sends its signal, so this is the only trace of it. */
  #logFailure({ code, reason }: NodeJS.ErrnoException & { reason?: string }, socket: Socket): void {
    // Any other error is a connection that merely closed, as a load balancer's check does.
    if (code?.startsWith("ERR_SSL_") !== true) return;
    if (this.#failures === 0) setTimeout(() => (this.#failures = 0), 1000).unref();
    if (++this.#failures > FAILURES_LOGGED_EACH_SECOND) return;
    // Node has no public way from a TLS socket to the connection under it.
    const { _parent: connection = socket } = socket as { _parent?: Socket };
    this.log.warn({ event: "tls_failed", detail: reason, source: this.#addresses.get(connection) ?? null });
  }

  /** Open connections go on as they are. If the files cannot be used, so does the certificate. */
  reload(): void {
    try {
      this.tls = readTls(this.tls.certFile, this.tls.keyFile);
    } catch (error) {
      if (!(error instanceof StartError)) throw error;
      this.log.error({ event: "tls_reload_failed", detail: `${error.message} The old certificate stays in use.` });
      return;
    }
    for (const listener of this.#listeners) listener.setSecureContext(this.tls.pem);
    this.log.info({ event: "tls_reloaded", expires_at: formatTime(this.tls.expiresMs) });
  }
}
