// The server's settings. Each is a flag and a variable, and each secret has a form that names a file.
import { readFileSync } from "node:fs";
import { StartError } from "../problems/problem.js";

interface Setting {
  readonly value: string;
  readonly help: string;
  readonly secret?: true;
}

export const serverSettings = {
  listen: { value: "address", help: "HOST:PORT or unix:PATH (default: 127.0.0.1:8040)" },
  publicUrl: { value: "url", help: "where machines reach the server (default: from the listen address)" },
  dataDir: { value: "folder", help: "holds the SQLite database (default: waitcond in the XDG data folder)" },
  databaseUrl: { value: "url", help: "postgres://... selects PostgreSQL", secret: true },
  adminKey: { value: "key", help: "the admin API key (default: made at the first start)", secret: true },
  secret: {
    value: "text",
    help: "mixed into the signing keys, so that a copy of the database cannot mint tokens",
    secret: true,
  },
  signalListen: { value: "address", help: "a second listener, which serves signals alone" },
  tlsCert: { value: "file", help: "serve TLS with this PEM certificate chain" },
  tlsKey: { value: "file", help: "the certificate's PEM key" },
  trustedProxies: { value: "list", help: "addresses or ranges, or unix, whose X-Forwarded-For is believed" },
  userdataCa: { value: "file", help: "a private CA to embed in wrapped userdata" },
  maxWaiters: { value: "number", help: "requests that may wait at once (default: 20000)" },
  keepRejections: { value: "time", help: "how long rejections stay in the log, or forever (default: 30d)" },
  logLevel: { value: "level", help: "info, or warn for refusals and faults alone (default: info)" },
} as const satisfies Record<string, Setting>;

export type SettingName = keyof typeof serverSettings;

/** Flags by their names in camel case, each filled in from its variable where it was not given. */
export type Given = Partial<Record<SettingName | `${SettingName}File`, string>>;

export const flagOf = (name: string) => `--${name.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
export const variableOf = (name: string) => `WAITCOND_${name.replace(/[A-Z]/g, "_$&").toUpperCase()}`;

export function badSetting(name: string, fix: string): StartError {
  return new StartError(`${variableOf(name)} (${flagOf(name)}) ${fix}`);
}

export function readSettingFile(name: string, file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw badSetting(name, `names a file that cannot be read: ${(error as Error).message}`);
  }
}

/** A setting's text. An empty variable is one that is not set, as compose files and unit files write it. */
export function textOf(given: Given, name: SettingName): string | undefined {
  const text = given[name]?.trim() || undefined;
  const file = given[`${name}File`]?.trim() || undefined;
  if (file === undefined) return text;
  if (text !== undefined) throw badSetting(name, `and ${variableOf(`${name}File`)} are both set. Set one of them.`);
  const read = readSettingFile(`${name}File`, file).toString().trim();
  if (read === "") throw badSetting(`${name}File`, "names a file that is empty.");
  return read;
}
