// A database URL and libpq's variables as named options. What is not known here is refused, never passed over.
// No message quotes a value, since a password that lacks its percent-encoding can end up in any part of a URL.
import { StartError } from "../../../problems/problem.js";

/** The options that are supported, at least for some values, each with the variable that stands in for it. */
const SUPPORTED = {
  host: "PGHOST",
  port: "PGPORT",
  dbname: "PGDATABASE",
  user: "PGUSER",
  password: "PGPASSWORD",
  passfile: "PGPASSFILE",
  options: "PGOPTIONS",
  application_name: "PGAPPNAME",
  fallback_application_name: null,
  client_encoding: null,
  connect_timeout: "PGCONNECT_TIMEOUT",
  keepalives: null,
  keepalives_idle: null,
  target_session_attrs: "PGTARGETSESSIONATTRS",
  load_balance_hosts: "PGLOADBALANCEHOSTS",
  channel_binding: "PGCHANNELBINDING",
  gssencmode: "PGGSSENCMODE",
  ssl: null,
  requiressl: "PGREQUIRESSL",
  uselibpqcompat: null,
  sslmode: "PGSSLMODE",
  sslnegotiation: "PGSSLNEGOTIATION",
  sslrootcert: "PGSSLROOTCERT",
  sslcert: "PGSSLCERT",
  sslkey: "PGSSLKEY",
  sslpassword: null,
  sslcrl: "PGSSLCRL",
  sslcertmode: "PGSSLCERTMODE",
  sslcompression: "PGSSLCOMPRESSION",
  sslsni: "PGSSLSNI",
  ssl_min_protocol_version: "PGSSLMINPROTOCOLVERSION",
  ssl_max_protocol_version: "PGSSLMAXPROTOCOLVERSION",
} as const;

/** These choose the server, or what it must prove. */
const REFUSED_VARIABLES = ["PGSERVICE", "PGHOSTADDR", "PGREQUIREAUTH", "PGREQUIREPEER", "PGSSLCRLDIR"];

/** Empty, these would mean plain text. To JDBC a bare `ssl` means TLS, and a template may have lost a value. */
const NEVER_EMPTY = ["ssl", "sslmode", "requiressl", "channel_binding"];
/** An option behind the wrong separator, which would pass for a part of the value before it. */
const MISPLACED = new RegExp(`[?&;](${Object.keys(SUPPORTED).join("|")})=`);

const PARTS = /^postgres(?:ql)?:\/\/(?:([^:/?#]*)(?::([^/?#]*))?@)?([^/?#@]*)(?:\/([^?#@]*))?(?:\?([^#]*))?$/;
const ADDRESS = /^(?:\[([^\]]+)\]|([^:[\]]*))(?::(\d*))?$/;

export type OptionName = keyof typeof SUPPORTED;

export interface Option {
  readonly value: string;
  /** What to call it in a message: the URL's option, or the variable. */
  readonly label: string;
  readonly inUrl: boolean;
}

export type Options = Partial<Record<OptionName, Option>>;

export const badUrl = (why: string) => new StartError(`WAITCOND_DATABASE_URL cannot be used: ${why}`);

const malformed = () =>
  badUrl("write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any / ? # % & @ in its parts percent-encoded.");

/** A % that begins no escape stands for itself. */
function decode(text: string): string {
  try {
    return decodeURIComponent(text.replace(/%(?![\da-f]{2})/gi, "%25"));
  } catch {
    throw malformed();
  }
}

function parseAddresses(text: string): { host: string; port: string } {
  const addresses = text.split(",").map((address) => {
    const match = ADDRESS.exec(address);
    if (match === null) throw malformed();
    return { host: decode(match[1] ?? match[2] ?? ""), port: match[3] ?? "" };
  });
  return {
    host: addresses.map(({ host }) => host).join(),
    port: addresses.some(({ port }) => port !== "") ? addresses.map(({ port }) => port).join() : "",
  };
}

function parseQuery(query: string): Map<string, string> {
  const values = new Map<string, string>();
  for (const [name, value] of new URLSearchParams(query)) {
    if (!Object.hasOwn(SUPPORTED, name)) {
      const mayBePassword = values.has("password") || values.has("sslpassword") || query.includes("@");
      if (!/^\w{1,40}$/.test(name)) throw malformed();
      const named = mayBePassword ? `its option number ${values.size + 1}` : `the option ${name}`;
      throw badUrl(`waitcond does not support ${named}. Take it out, or percent-encode it if it is a part of a value.`);
    }
    if (value === "" && NEVER_EMPTY.includes(name)) throw badUrl(`its option ${name} has no value.`);
    if ((values.get(name) ?? value) !== value) throw badUrl(`it has ${name} twice, with different values.`);
    values.set(name, value);
  }
  return values;
}

/** As in libpq, the query wins over the rest of the URL, and the URL over the variables. What is empty is not set. */
export function parseOptions(url: string, env: NodeJS.ProcessEnv): Options {
  const match = PARTS.exec(url);
  if (match === null) throw malformed();
  const [, user = "", password = "", addresses = "", dbname = "", query = ""] = match;
  const misplaced = [dbname, ...query.split("&")].map((part) => MISPLACED.exec(part)?.[1]).find(Boolean);
  if (misplaced !== undefined)
    throw badUrl(`its option ${misplaced} is misplaced. Put ? before the first option, and & before each other.`);
  const inQuery = parseQuery(query);
  const inParts: Partial<Record<string, string>> = {
    ...parseAddresses(addresses),
    user: decode(user),
    password: decode(password),
    dbname: decode(dbname),
  };
  const refused = REFUSED_VARIABLES.find((variable) => env[variable]);
  if (refused !== undefined) throw badUrl(`waitcond does not support ${refused}. Unset it.`);

  const options: Record<string, Option> = {};
  for (const [name, variable] of Object.entries(SUPPORTED)) {
    const inUrl = inQuery.get(name) || inParts[name];
    const inEnv = variable !== null && env[variable];
    if (inUrl) options[name] = { value: inUrl, label: name, inUrl: true };
    else if (inEnv) options[name] = { value: inEnv, label: variable, inUrl: false };
  }
  return options;
}

/** An option's value, which must be one of `choices`. */
export function readChoice<const Choice extends string>(option: Option | undefined, choices: readonly Choice[]) {
  if (option === undefined) return undefined;
  const choice = choices.find((each) => each === option.value);
  if (choice === undefined) throw badUrl(`waitcond supports ${option.label} only as ${choices.join(", ")}.`);
  return choice;
}
