// The one table of the server's settings: each row has its help, its default and its parser. A setting is both a flag
// and a variable, and a secret also has a form that names a file. Every command loads this file, so it imports little.
import { readFileSync } from "node:fs";
import { StartError } from "../problems/problem.js";
import { parseDuration } from "../text/time.js";
import { parseAddress, parseProxies, parsePublicUrl } from "./addresses.js";

export interface ServerSetting {
  /** What the help calls the flag's value. */
  readonly value: string;
  readonly help: string;
  /** The text that is parsed when none is given. A default that is worked out at the start is told in `help`. */
  readonly default?: string;
  /** Throws a RangeError whose message says what the setting must be. Without a parser, the value is the text. */
  readonly parse?: (text: string) => unknown;
  readonly secret?: true;
}

const ADMIN_KEY_LEAST_CHARACTERS = 16;
export const ADMIN_KEY_HINT = "Make one with: openssl rand -hex 24";

function parseAdminKey(key: string): string {
  if (key.length >= ADMIN_KEY_LEAST_CHARACTERS && /^[!-~]+$/.test(key)) return key;
  throw new RangeError(
    `must be at least ${ADMIN_KEY_LEAST_CHARACTERS} characters of ASCII with no spaces. ${ADMIN_KEY_HINT}`,
  );
}

function parseDatabaseUrl(url: string): string {
  if (/^postgres(ql)?:\/\//.test(url)) return url;
  throw new RangeError("must begin with postgres:// or postgresql://. For SQLite, leave it unset.");
}

function parsePositiveInteger(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new RangeError("must be a whole number from 1 up.");
}

function parseRetentionMs(text: string): number {
  const seconds = /^forever$/i.test(text) ? Infinity : parseDuration(text);
  if (seconds !== null && seconds >= 1) return Math.round(seconds * 1000);
  throw new RangeError("must be a time from 1s up, like 30d or 12h, or forever.");
}

function parseSwitch(text: string): boolean {
  if (/^(on|off|true|false)$/i.test(text)) return /^(on|true)$/i.test(text);
  throw new RangeError("must be on or off.");
}

function parseLogLevel(text: string): string {
  if (/^(info|warn)$/i.test(text)) return text.toLowerCase();
  throw new RangeError("must be info or warn. Refusals are always logged.");
}

export const serverSettings = {
  listen: {
    value: "address",
    help: "where to listen: HOST:PORT, [::]:PORT or unix:PATH. PORT alone is on loopback, and :PORT on every IPv4 address",
    default: "127.0.0.1:8040",
    parse: parseAddress,
  },
  publicUrl: {
    value: "url",
    help: "where machines reach the server. It may have a path (default: from the listen address)",
    parse: parsePublicUrl,
  },
  dataDir: {
    value: "folder",
    help: "holds the SQLite database (default: waitcond in $XDG_DATA_HOME or ~/.local/share)",
  },
  databaseUrl: {
    value: "url",
    help: "a postgres:// URL, to use PostgreSQL in place of SQLite",
    parse: parseDatabaseUrl,
    secret: true,
  },
  adminKey: {
    value: "key",
    help: `the admin API key, of ${ADMIN_KEY_LEAST_CHARACTERS} characters or more. PostgreSQL needs it (default: made at the first start)`,
    parse: parseAdminKey,
    secret: true,
  },
  secret: {
    value: "text",
    help: "mixed into the signing keys, so that a copy of the database cannot mint tokens",
    secret: true,
  },
  signalListen: {
    value: "address",
    help: "a second address to listen on, which serves signals alone",
    parse: parseAddress,
  },
  tlsCert: { value: "file", help: "serve TLS with this PEM file, which holds the certificate and then its chain" },
  tlsKey: { value: "file", help: "a PEM file with the certificate's key, with no passphrase" },
  trustedProxies: {
    value: "list",
    help: "the proxies whose X-Forwarded-For is believed: addresses, ranges or unix, as in 127.0.0.1,10.0.0.0/8",
    parse: parseProxies,
  },
  userdataCa: { value: "file", help: "a PEM file with a private CA, to embed in wrapped userdata" },
  maxWaiters: {
    value: "number",
    help: "how many requests may wait at once on this node",
    default: "20000",
    parse: parsePositiveInteger,
  },
  maxDataWaiters: {
    value: "number",
    help: "how many machines may wait at once for another handle's data",
    default: "5000",
    parse: parsePositiveInteger,
  },
  liveLogs: {
    value: "on|off",
    help: "whether machines' output is stored as they boot. With off, they send only a failure's log. Give all nodes the same",
    default: "on",
    parse: parseSwitch,
  },
  keepRejections: {
    value: "time",
    help: "how long a rejection stays after it last came, or forever",
    default: "30d",
    parse: parseRetentionMs,
  },
  logLevel: {
    value: "level",
    help: "info, or warn to leave out accepted signals, verdicts and API calls",
    default: "info",
    parse: parseLogLevel,
  },
} as const satisfies Record<string, ServerSetting>;

type Table = typeof serverSettings;
export type SettingName = keyof Table;

type Parsed<Name extends SettingName> = Table[Name] extends { parse: (text: string) => infer Value } ? Value : string;
type SettingValues = {
  [Name in SettingName]: Parsed<Name> | (Table[Name] extends { default: string } ? never : undefined);
};

/** The flags by their names in camel case, each filled in from its variable where it was not given. */
export type Given = Partial<Record<SettingName | `${SettingName}File`, string>>;

export const toFlagName = (name: string) => `--${name.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
export const toVariableName = (name: string) => `WAITCOND_${name.replace(/[A-Z]/g, "_$&").toUpperCase()}`;

export function badSetting(name: string, fix: string): StartError {
  return new StartError(`${toVariableName(name)} (${toFlagName(name)}) ${fix}`);
}

export function readSettingFile(name: string, file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw badSetting(name, `names a file that cannot be read: ${(error as Error).message}`);
  }
}

/** An empty variable counts as not set, since compose files and unit files write it that way. */
function readGivenText(given: Given, name: SettingName): string | undefined {
  const text = given[name]?.trim() || undefined;
  const file = given[`${name}File`]?.trim() || undefined;
  if (file === undefined) return text;
  if (text !== undefined) throw badSetting(name, `and ${toVariableName(`${name}File`)} are both set. Set one of them.`);
  const read = readSettingFile(`${name}File`, file).toString().trim();
  if (read === "") throw badSetting(`${name}File`, "names a file that is empty.");
  return read;
}

export function parseSetting<Name extends SettingName>(name: Name, text: string): Parsed<Name> {
  const { parse = String }: ServerSetting = serverSettings[name];
  try {
    return parse(text) as Parsed<Name>;
  } catch (error) {
    throw error instanceof RangeError ? badSetting(name, error.message) : error;
  }
}

/** Reads the named settings. One that is not given has its default, or is undefined. */
export function readSettings<Name extends SettingName>(given: Given, names: readonly Name[]) {
  const values = names.map((name) => {
    const row: ServerSetting = serverSettings[name];
    const text = readGivenText(given, name) ?? row.default;
    return [name, text === undefined ? undefined : parseSetting(name, text)];
  });
  return Object.fromEntries(values) as Pick<SettingValues, Name>;
}
