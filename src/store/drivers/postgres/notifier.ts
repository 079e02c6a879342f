// Tells the other nodes which handles changed, with NOTIFY and LISTEN. It is only a hint, and nodes poll too: one behind
// a pooler hears of no other's changes.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import type { ChangeListener } from "../../database.js";
import { Connection, cut } from "./connection.js";
import { toFault } from "./faults.js";
import type { Target } from "./target.js";

const CHANNEL = "waitcond";
/** PostgreSQL takes payloads of less than 8,000 bytes. */
const PAYLOAD_LIMIT_BYTES = 7_900;
const RECONNECT_MS = 500;
/** A connection that only listens cannot otherwise tell that its other end has gone. */
const HEARTBEAT_MS = 10_000;

export class Notifier {
  readonly listeners: ChangeListener[] = [];
  readonly #node = randomBytes(8).toString("hex");
  readonly #closing = new AbortController();
  #connection: Connection | undefined;

  constructor(
    private readonly target: Target,
    private readonly onError: (error: Error) => void,
  ) {}

  /** The payload is this node's name and the ids, or the name alone if they are too many. */
  buildNotify(handleIds: readonly string[]): string {
    const payload = [this.#node, ...handleIds].join(" ");
    return `NOTIFY ${CHANNEL}, ${pg.escapeLiteral(payload.length > PAYLOAD_LIMIT_BYTES ? this.#node : payload)}`;
  }

  /** Resolves once the first attempt has succeeded or failed. From then on it reconnects whenever it has to. */
  listen(): Promise<void> {
    return new Promise((resolve) => void this.#keepListening(resolve));
  }

  close(): void {
    this.#closing.abort();
    cut(this.#connection);
  }

  #emit(handleIds: readonly string[] | "any"): void {
    for (const listener of this.listeners) listener(handleIds);
  }

  async #keepListening(onTried: () => void): Promise<void> {
    let worked = true;
    do {
      const connection = (this.#connection = new Connection(this.target, { query_timeout: HEARTBEAT_MS }));
      const lost = new Promise<unknown>((resolve) => connection.on("error", resolve));
      let error: unknown;
      try {
        await this.#subscribe(connection);
        worked = true;
        onTried();
        const heartbeat = setInterval(() => void connection.query("").catch(() => cut(connection)), HEARTBEAT_MS);
        error = await lost;
        clearInterval(heartbeat);
      } catch (failure) {
        error = failure;
        onTried();
      }
      cut(connection);
      if (worked && !this.#closing.signal.aborted)
        this.onError(new Error(`Not hearing from other nodes, so polling until it is back. ${toFault(error).message}`));
      worked = false;
    } while (await sleep(RECONNECT_MS, true, { signal: this.#closing.signal }).catch(() => false));
  }

  async #subscribe(connection: Connection): Promise<void> {
    connection.on("notification", ({ payload = "" }) => {
      const [node, ...handleIds] = payload.split(" ");
      if (node !== this.#node) this.#emit(handleIds.length === 0 ? "any" : handleIds);
    });
    await connection.connect();
    // A pooler would leave the LISTEN on a session that it lends to others. PgBouncer then logs a warning for each commit.
    if (!(await connection.isPooled())) await connection.query(`LISTEN ${CHANNEL}`);
    // Whatever changed before this moment went unheard.
    this.#emit("any");
  }
}
