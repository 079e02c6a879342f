// Where and how a node connects to PostgreSQL, as its URL and libpq's variables say.
import { join } from "node:path";
import pg from "pg";
import { findPassword } from "./password-file.js";
import { planTls, type Tls } from "./tls.js";
import { readChoice, parseOptions, badUrl, type Option, type Options } from "./url.js";

const CONNECT_LIMIT_MS = 5_000;

export interface Address {
  readonly host: string;
  readonly port: number;
}

function readWholeNumber(option: Option | undefined): number | undefined {
  if (option !== undefined && !/^\d{1,6}$/.test(option.value)) throw badUrl(`${option.label} must be a whole number.`);
  return option && Number(option.value);
}

function readAddresses({ host, port }: Options): Address[] {
  const hosts = (host?.value ?? "").split(",");
  const ports = (port?.value ?? "").split(",");
  if (ports.length > 1 && ports.length !== hosts.length) throw badUrl("it needs one port, or one for each host.");
  return hosts.map((name, index) => {
    const text = (ports[index] ?? ports[0]) || "5432";
    if (!/^\d+$/.test(text) || Number(text) > 65_535) throw badUrl("a port must be a number up to 65535.");
    return { host: name || "localhost", port: Number(text) };
  });
}

/** Options that may only say what a node does anyway. */
function checkFixed(options: Options): void {
  readChoice(options.client_encoding, ["UTF8", "utf8", "UTF-8", "utf-8", "auto"]);
  readChoice(options.load_balance_hosts, ["disable"]);
  readChoice(options.gssencmode, ["disable", "prefer"]);
  readChoice(options.sslcertmode, ["allow"]);
  readChoice(options.sslcompression, ["0"]);
  readChoice(options.sslsni, ["1"]);
}

/** The constructor throws a `StartError` for anything that the node cannot do as it is asked. */
export class Target {
  readonly addresses: readonly Address[];
  readonly tls: Tls | undefined;
  readonly requiresBinding: boolean;
  /** Of several hosts, a standby is never the one to stay on. */
  readonly requiresWritable: boolean;
  readonly #config: pg.ClientConfig;
  readonly #password: (address: Address) => string | undefined;
  #current = 0;

  constructor(url: string, env: NodeJS.ProcessEnv) {
    const options = parseOptions(url, env);
    checkFixed(options);
    const binding = readChoice(options.channel_binding, ["disable", "prefer", "require"]) ?? "disable";
    const session = readChoice(options.target_session_attrs, ["any", "read-write", "primary"]) ?? "any";
    this.addresses = readAddresses(options);
    this.tls = planTls(options, env);
    this.requiresBinding = binding === "require";
    this.requiresWritable = session !== "any" || this.addresses.length > 1;

    const user = options.user?.value ?? pg.defaults.user ?? "";
    const database = options.dbname?.value ?? user;
    const passfile = options.passfile?.value ?? join(env.HOME ?? ".", ".pgpass");
    this.#password = ({ host, port }) =>
      options.password?.value ?? findPassword(passfile, [host, String(port), database, user]);
    this.#config = {
      user,
      database,
      options: options.options?.value,
      application_name: (options.application_name ?? options.fallback_application_name)?.value ?? "waitcond",
      connectionTimeoutMillis: (readWholeNumber(options.connect_timeout) ?? CONNECT_LIMIT_MS / 1000) * 1000,
      keepAlive: readChoice(options.keepalives, ["0", "1"]) !== "0",
      keepAliveInitialDelayMillis: (readWholeNumber(options.keepalives_idle) ?? 0) * 1000,
      enableChannelBinding: this.tls !== undefined && binding !== "disable",
      sslnegotiation: options.sslnegotiation?.value === "direct" ? "direct" : "postgres",
    };
  }

  /** Where the next connection goes. */
  get address(): Address {
    return this.addresses[this.#current] as Address;
  }

  /** Moves on to the next host, unless another connection's failure has done so already. */
  failOver(failed: Address): void {
    if (failed === this.address) this.#current = (this.#current + 1) % this.addresses.length;
  }

  /** The driver's settings for a connection to `address`. */
  configure(address: Address): pg.ClientConfig {
    const password = () => {
      const found = this.#password(address);
      if (found === undefined)
        throw new Error("it asks for a password, which belongs in WAITCOND_DATABASE_URL or in PGPASSWORD");
      return found;
    };
    return { ...this.#config, ...address, password, ssl: this.tls?.read() ?? false };
  }
}
