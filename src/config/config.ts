// Settings as text to a checked configuration. A bad one stops the start with its name and the fix.
import { resolve } from "node:path";
import { parseDuration } from "../text/time.js";
import { readCertificates } from "../userdata/certificates.js";
import { parseAddress, parseProxies, parsePublicUrl } from "./addresses.js";
import { defaultDataFolder } from "./data-folder.js";
import { badSetting, readSettingFile, textOf, type Given, type SettingName } from "./settings.js";
import { readTls } from "./tls.js";

const SECRET_LEAST_CHARACTERS = 16;
const A_WAY = "Make one with: openssl rand -hex 24";

export function checkAdminKey(key: string): string {
  if (key.length >= SECRET_LEAST_CHARACTERS && /^[!-~]+$/.test(key)) return key;
  throw badSetting(
    "adminKey",
    `must be at least ${SECRET_LEAST_CHARACTERS} characters of ASCII with no spaces. ${A_WAY}`,
  );
}

function checkDatabaseUrl(url: string): string {
  if (/^postgres(ql)?:\/\//.test(url)) return url;
  throw badSetting("databaseUrl", "must begin with postgres:// or postgresql://. For SQLite, leave it unset.");
}

function readCa(file: string): string {
  const pem = readSettingFile("userdataCa", file).toString();
  try {
    readCertificates(pem);
  } catch (error) {
    throw badSetting("userdataCa", `must name a file with a PEM certificate alone. ${(error as Error).message}`);
  }
  return pem;
}

function parseMaxWaiters(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw badSetting("maxWaiters", "must be a whole number from 1 up.");
}

function parseKeepMs(text: string): number {
  const seconds = /^forever$/i.test(text) ? Infinity : parseDuration(text);
  if (seconds !== null && seconds >= 1) return Math.round(seconds * 1000);
  throw badSetting("keepRejections", "must be a time from 1s up, like 30d or 12h, or forever.");
}

function parseLogLevel(text: string): string {
  if (/^(info|warn)$/i.test(text)) return text.toLowerCase();
  throw badSetting("logLevel", "must be info or warn. Refusals are always logged.");
}

export function readStorage(given: Given, env: NodeJS.ProcessEnv) {
  const url = textOf(given, "databaseUrl");
  return {
    dataFolder: resolve(textOf(given, "dataDir") ?? defaultDataFolder(env)),
    databaseUrl: url === undefined ? undefined : checkDatabaseUrl(url),
  };
}

export function readConfig(given: Given, env: NodeJS.ProcessEnv) {
  const text = (name: SettingName) => textOf(given, name);
  const optional = <Value>(name: SettingName, parse: (text: string) => Value) => {
    const written = text(name);
    return written === undefined ? undefined : parse(written);
  };
  const config = {
    listen: parseAddress("listen", text("listen") ?? "127.0.0.1:8040"),
    signalListen: optional("signalListen", (written) => parseAddress("signalListen", written)),
    publicUrl: optional("publicUrl", parsePublicUrl),
    ...readStorage(given, env),
    adminKey: optional("adminKey", checkAdminKey),
    secret: text("secret"),
    tls: (text("tlsCert") ?? text("tlsKey")) === undefined ? undefined : readTls(text("tlsCert"), text("tlsKey")),
    trustedProxies: optional("trustedProxies", parseProxies),
    userdataCa: optional("userdataCa", readCa),
    maxWaiters: optional("maxWaiters", parseMaxWaiters) ?? 20_000,
    keepRejectionsMs: parseKeepMs(text("keepRejections") ?? "30d"),
    logLevel: optional("logLevel", parseLogLevel) ?? "info",
  };
  if (config.databaseUrl !== undefined && config.adminKey === undefined) {
    throw badSetting("adminKey", `must be given with PostgreSQL, the same on every node. ${A_WAY}`);
  }
  if (config.publicUrl === undefined && "path" in (config.signalListen ?? config.listen)) {
    throw badSetting(
      "publicUrl",
      "must be given when signals come over a unix socket. Set it to the URL of the proxy in front.",
    );
  }
  return config;
}

export type Config = ReturnType<typeof readConfig>;
