// A connection to PostgreSQL. It adds what libpq does and the driver does not: several hosts, the check that a host is
// writable, and channel binding that is required.
import pg from "pg";
import type { Address, Target } from "./target.js";

/** How long a node that is frozen or cut off can keep its locks. */
export const LIMIT_IDLING = "SET LOCAL idle_in_transaction_session_timeout = 10000";

const types = new pg.TypeOverrides();
// Every stored whole number came from JavaScript, so it fits. NUMERIC is the type of their sums.
types.setTypeParser(pg.types.builtins.INT8, Number);
types.setTypeParser(pg.types.builtins.NUMERIC, Number);

/** Sends no start-up settings but its name and the URL's `options`, since PgBouncer refuses the others. */
export class Connection extends pg.Client {
  /** Set by the driver from the server's greeting. */
  declare readonly processID: number | null;
  readonly #target: Target;
  readonly #address: Address;

  constructor(target: Target, config: pg.ClientConfig = {}) {
    const { address } = target;
    super({ ...target.configure(address), ...config, types });
    this.#target = target;
    this.#address = address;
    // A broken connection also fails its statements, which is where it is dealt with. Unheard, it would end the process.
    this.on("error", () => undefined);
    if (target.requiresBinding) this.#requireBinding();
  }

  /** The pool calls this with a callback. */
  override connect(): Promise<pg.Client>;
  override connect(callback: (error: Error) => void): void;
  override connect(callback?: (error: Error) => void): Promise<pg.Client> | undefined {
    const connecting = this.#connect();
    if (callback === undefined) return connecting;
    connecting.then(() => (callback as () => void)(), callback);
    return undefined;
  }

  /** A pooler greets with a process id of its own making. */
  async isPooled(): Promise<boolean> {
    const { rows } = await this.query<{ pid: number }>("SELECT pg_backend_pid() AS pid");
    return rows[0]?.pid !== this.processID;
  }

  async #connect(): Promise<pg.Client> {
    try {
      await super.connect();
      if (this.#target.requiresWritable) await this.#requireWritable();
      return this;
    } catch (error) {
      cut(this);
      this.#target.failOver(this.#address);
      throw error;
    }
  }

  async #requireWritable(): Promise<void> {
    const { rows } = await this.query<{ transaction_read_only: string }>("SHOW transaction_read_only");
    if (rows[0]?.transaction_read_only !== "off")
      throw new Error("it is read-only, and target_session_attrs or a list of hosts asks for one that is not");
  }

  /**
   * The driver binds the channel if the server offers to, and otherwise goes on without. These listeners come before
   * its own, so a server that does not bind gets no password, and one that skips the proof gets no statement.
   */
  #requireBinding(): void {
    const { connection } = this;
    let proved = false;
    const refuse = () => {
      connection.emit("error", new Error("channel_binding is required, and the server does not bind the channel"));
      cut(this);
    };
    connection
      .on("authenticationCleartextPassword", refuse)
      .on("authenticationMD5Password", refuse)
      .on("authenticationSASL", ({ mechanisms }: { mechanisms: string[] }) => {
        if (!mechanisms.includes("SCRAM-SHA-256-PLUS")) refuse();
      })
      .once("authenticationSASLFinal", () => (proved = true))
      .once("readyForQuery", () => {
        if (!proved) refuse();
      });
  }
}

/** Ends a connection without a goodbye, which a server that hangs would never answer. Its transaction is rolled back. */
export function cut(client: pg.Client | undefined): void {
  client?.connection.stream.destroy();
}
