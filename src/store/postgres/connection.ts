import pg from "pg";
import { parseIntoClientConfig } from "pg-connection-string";

const CONNECT_LIMIT_MS = 5_000;
/** How long a node that is frozen or cut off can keep its locks. */
export const LIMIT_IDLING = "SET LOCAL idle_in_transaction_session_timeout = 10000";

const types = new pg.TypeOverrides();
// Every stored whole number came from JavaScript, so it fits. NUMERIC is the type of their sums.
types.setTypeParser(pg.types.builtins.INT8, Number);
types.setTypeParser(pg.types.builtins.NUMERIC, Number);

const lastRead = new Map<string, pg.ClientConfig>();

/**
 * The certificates that a URL names are read for each connection, so renewed ones need no restart. When that fails, as
 * it does while file descriptors run out, the last will do: the pool makes connections where a throw ends the process.
 */
function settingsIn(url: string): pg.ClientConfig | undefined {
  try {
    lastRead.set(url, parseIntoClientConfig(url));
  } catch (error) {
    if (!lastRead.has(url)) throw error;
  }
  return lastRead.get(url);
}

/** Sends no start-up settings but its name, since PgBouncer refuses the others. */
export class Connection extends pg.Client {
  /** Set by the driver from the server's greeting. */
  declare readonly processID: number | null;

  constructor({ connectionString = "", ...config }: pg.ClientConfig = {}, connectLimitMs = CONNECT_LIMIT_MS) {
    super({
      ...settingsIn(connectionString),
      ...config,
      types,
      fallback_application_name: "waitcond",
      connectionTimeoutMillis: connectLimitMs,
      keepAlive: true,
    });
    // A broken connection also fails its statements, which is where it is dealt with. Unheard, it would end the process.
    this.on("error", () => undefined);
  }

  /** A pooler greets with a process id of its own making. */
  async isPooled(): Promise<boolean> {
    const { rows } = await this.query<{ pid: number }>("SELECT pg_backend_pid() AS pid");
    return rows[0]?.pid !== this.processID;
  }
}

/** Ends a connection without a goodbye, which a server that hangs would never answer. Its transaction is rolled back. */
export function cut(client: pg.Client | undefined): void {
  client?.connection.stream.destroy();
}
