// Finds which server to ask, and with which key. The local admin key goes to the local server and to no other.
import { existsSync, readFileSync } from "node:fs";
import { findDefaultDataFolder, locateDataFiles } from "../../config/data-folder.js";
import { serverSettings } from "../../config/settings.js";
import { readText } from "../arguments.js";
import { CommandError } from "../errors.js";

export interface TargetFlags {
  url?: string;
  apiKey?: string;
  apiKeyFile?: string;
  dataDir?: string;
}

interface Key {
  key: string;
  /** The flag, variable or file that gave the key, to name when it is wrong. */
  keySource: string;
}

export interface Target extends Key {
  url: string;
}

const DEFAULT_URL = `http://${serverSettings.listen.default}`;
export const UNIX = "unix:";

/** An empty variable is one that is not set. */
export const readVariable = (name: string) => process.env[name]?.trim() || undefined;

export async function findTarget(flags: TargetFlags): Promise<Target> {
  const folder = flags.dataDir ?? readVariable("WAITCOND_DATA_DIR") ?? findDefaultDataFolder(process.env);
  const files = locateDataFiles(folder);
  const urlText = flags.url ?? readVariable("WAITCOND_URL");
  const url = urlText === undefined ? undefined : parseUrl(urlText);
  const given =
    (await readKey(["--api-key", flags.apiKey], ["--api-key-file", flags.apiKeyFile])) ??
    (await readKeyFromVariable("WAITCOND_API_KEY"));
  if (url !== undefined && given !== undefined) return { url, ...given };

  const localText = readLocal(files.url);
  const localUrl = localText === undefined ? undefined : parseUrl(localText);
  if (given !== undefined) return { url: localUrl ?? DEFAULT_URL, ...given };
  if (url !== undefined && url !== localUrl && url.replace("//localhost:", "//127.0.0.1:") !== localUrl) {
    throw new CommandError(`${url} needs an API key. Set WAITCOND_API_KEY or WAITCOND_API_KEY_FILE.`);
  }
  if (localUrl === undefined) {
    const fix = 'Start one with "waitcond serve", or set WAITCOND_URL and WAITCOND_API_KEY.';
    throw new CommandError(`Found no local server in ${folder}. ${fix}`);
  }
  const admin = await readKeyFromVariable("WAITCOND_ADMIN_KEY");
  if (admin !== undefined) return { url: localUrl, ...admin };
  const stored = readLocal(files.adminKey);
  if (stored === undefined) throw new CommandError(`There is no admin key in ${folder}. Set WAITCOND_API_KEY.`);
  return { url: localUrl, ...checkKey(stored, files.adminKey) };
}

function parseUrl(written: string): string {
  const text = written.trim();
  if (text.startsWith(UNIX) && text !== UNIX) return text.replace(/^unix:\/+/, "unix:/");
  const url = URL.parse(text);
  if (url === null || !["http:", "https:"].includes(url.protocol)) {
    throw new CommandError(`The server's URL must begin with http://, https:// or unix:, and is "${text}".`);
  }
  if (url.username + url.password + url.search !== "") {
    throw new CommandError("The server's URL cannot have a user, a password or a query. Set WAITCOND_API_KEY.");
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}

function readLocal(path: string): string | undefined {
  if (!existsSync(path)) return undefined;
  try {
    return readFileSync(path, "utf8");
  } catch (cause) {
    const fix = "Run as the server's user, or set WAITCOND_URL and WAITCOND_API_KEY.";
    throw new CommandError(`${(cause as Error).message}. ${fix}`, { cause });
  }
}

type Setting = [name: string, value: string | undefined];

const readKeyFromVariable = (name: string) =>
  readKey([name, readVariable(name)], [`${name}_FILE`, readVariable(`${name}_FILE`)]);

async function readKey([name, key]: Setting, [fileName, path]: Setting): Promise<Key | undefined> {
  if (key !== undefined && path !== undefined) throw new CommandError(`Give ${name} or ${fileName}, not both.`);
  if (path !== undefined) return checkKey(await readText(path), path);
  return key === undefined ? undefined : checkKey(key, name);
}

function checkKey(text: string, keySource: string): Key {
  const key = text.trim();
  if (key === "") throw new CommandError(`The API key from ${keySource} is empty.`);
  if (/[^ -~]/.test(key)) throw new CommandError(`The API key from ${keySource} must be one line of ASCII.`);
  return { key, keySource };
}
