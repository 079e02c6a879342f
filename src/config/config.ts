// Builds the server's configuration from its settings: it loads the files that they name, and checks them against
// each other. A bad setting stops the start with its name and the fix.
import { resolve } from "node:path";
import { readCertificates } from "../userdata/certificates.js";
import { findDefaultDataFolder } from "./data-folder.js";
import {
  ADMIN_KEY_HINT,
  badSetting,
  parseSetting,
  readSettingFile,
  readSettings,
  serverSettings,
  type Given,
  type SettingName,
} from "./settings.js";
import { readTls } from "./tls.js";

export const checkAdminKey = (key: string) => parseSetting("adminKey", key);

function readCa(file: string): string {
  const pem = readSettingFile("userdataCa", file).toString();
  try {
    readCertificates(pem);
  } catch (error) {
    throw badSetting("userdataCa", `must name a file with a PEM certificate alone. ${(error as Error).message}`);
  }
  return pem;
}

const resolveDataFolder = (dataDir: string | undefined, env: NodeJS.ProcessEnv) =>
  resolve(dataDir ?? findDefaultDataFolder(env));

/** Reads just the settings that say where the data is, for `backup` and `copy`. */
export function readStorage(given: Given, env: NodeJS.ProcessEnv) {
  const { dataDir, databaseUrl } = readSettings(given, ["dataDir", "databaseUrl"]);
  return { dataFolder: resolveDataFolder(dataDir, env), databaseUrl };
}

export function readConfig(given: Given, env: NodeJS.ProcessEnv) {
  const names = Object.keys(serverSettings) as SettingName[];
  const { dataDir, tlsCert, tlsKey, userdataCa, keepRejections, ...others } = readSettings(given, names);
  const config = {
    ...others,
    dataFolder: resolveDataFolder(dataDir, env),
    tls: (tlsCert ?? tlsKey) === undefined ? undefined : readTls(tlsCert, tlsKey),
    userdataCa: userdataCa === undefined ? undefined : readCa(userdataCa),
    keepRejectionsMs: keepRejections,
  };
  if (config.databaseUrl !== undefined && config.adminKey === undefined) {
    throw badSetting("adminKey", `must be given with PostgreSQL, the same on every node. ${ADMIN_KEY_HINT}`);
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
