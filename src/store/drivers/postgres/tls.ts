// What a database URL's options ask of TLS. Whatever asks for TLS gets it with the certificate and the host name
// verified, unless it says in so many words not to verify. Options that disagree are refused.
import { existsSync, readFileSync } from "node:fs";
import { createSecureContext, type ConnectionOptions } from "node:tls";
import { readChoice, badUrl, type Option, type Options } from "./url.js";

/** How much of the server is checked: nothing, its certificate's authority, or its name too. */
type Level = "plain" | "unverified" | "authority" | "full";

/** A level with the option that asks for it. "any" is TLS at whatever level the other options say. */
type Demand = readonly [level: Level | "any", option: Option];

const SSL_MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full", "no-verify"] as const;
const VERSIONS = ["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"] as const;
/** Where Debian and Alpine, Red Hat, SUSE, and macOS and the BSDs keep the system's authorities. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

export interface Tls {
  /** The option that asked for it, for messages. */
  readonly askedBy: string;
  /** Reads the files anew, so that renewed ones need no restart. */
  readonly read: () => ConnectionOptions;
}

function readSslMode({ sslmode, sslrootcert, uselibpqcompat }: Options): Demand | undefined {
  const asInLibpq = readChoice(uselibpqcompat, ["true", "false"]) === "true";
  const mode = readChoice(sslmode, SSL_MODES);
  if (sslmode === undefined || (mode === "allow" && !sslmode.inUrl)) return undefined;
  if (mode === "disable") return ["plain", sslmode];
  if (mode === "no-verify") return ["unverified", sslmode];
  if (!asInLibpq || !sslmode.inUrl || mode === "verify-full" || mode === "allow") return ["full", sslmode];
  // Anyone can have a certificate from a public authority, so only its name tells the server.
  if (sslrootcert?.value === "system") return ["full", sslmode];
  if (sslrootcert !== undefined) return ["authority", sslmode];
  if (mode === "verify-ca") throw badUrl("sslmode=verify-ca with uselibpqcompat needs sslrootcert.");
  return ["unverified", sslmode];
}

function readSslFlag({ ssl }: Options): Demand | undefined {
  const value = readChoice(ssl, ["true", "1", "on", "yes", "false", "0", "off", "no", ...SSL_MODES]);
  if (ssl === undefined || value === undefined) return undefined;
  if (["false", "0", "off", "no", "disable"].includes(value)) return ["plain", ssl];
  if (value === "no-verify") return ["unverified", ssl];
  return [value.startsWith("verify-") ? "full" : "any", ssl];
}

function findDemands(options: Options): Demand[] {
  const { sslmode, sslrootcert, sslcrl, sslcert, sslkey, requiressl, sslnegotiation, channel_binding } = options;
  const modes = [readSslMode(options), readSslFlag(options)].filter((demand) => demand !== undefined);
  const isOff = modes.some(([level]) => level === "plain");
  // Variables that name files are often set for other programs, so they give way to a plain "off".
  const files = [sslrootcert, sslcrl, sslcert, sslkey].filter((file) => !isOff || file?.inUrl);
  const others = [
    ...files,
    !isOff && options.ssl_min_protocol_version?.inUrl ? options.ssl_min_protocol_version : undefined,
    readChoice(requiressl, ["0", "1"]) === "1" ? requiressl : undefined,
    readChoice(sslnegotiation, ["postgres", "direct"]) === "direct" ? sslnegotiation : undefined,
    channel_binding?.value === "require" ? channel_binding : undefined,
  ].flatMap((option): Demand[] => (option === undefined ? [] : [["any", option]]));
  // PGSSLMODE is a default, which a URL that asks for TLS overrides.
  const urlAsks = [...modes, ...others].some(([level, { inUrl }]) => level !== "plain" && inUrl);
  const overridden = ([level, option]: Demand) =>
    urlAsks && option === sslmode && !option.inUrl && (level === "plain" || level === "unverified");
  return [...modes.filter((demand) => !overridden(demand)), ...others];
}

const disagree = (one: Option, other: Option) =>
  badUrl(`${one.label} and ${other.label} disagree about TLS. Take one of them out.`);

function decideLevel(options: Options): { level: Level; askedBy: string } {
  const demands = findDemands(options);
  const decisive = demands.find(([level]) => level !== "any") ?? demands[0];
  if (decisive === undefined) return { level: "plain", askedBy: "" };
  const [level, option] = decisive;
  const rival = demands.find(([other]) => other !== level && (other !== "any" || level === "plain"));
  if (rival !== undefined) throw disagree(option, rival[1]);
  const unused = level === "unverified" ? (options.sslrootcert ?? options.sslcrl) : undefined;
  if (unused !== undefined) throw disagree(option, unused);
  // To the driver, a client certificate in the URL means full verification, whatever `ssl` says.
  if (level === "unverified" && option === options.ssl && options.sslcert?.inUrl)
    throw badUrl("ssl=no-verify does not go with sslcert. Write sslmode=no-verify, or take it out to verify.");
  return { level: level === "any" ? "full" : level, askedBy: option.label };
}

/** Node takes an empty list of authorities for its own, so a file must hold something. */
function readPem(option: Option | undefined): string | undefined {
  if (option === undefined) return undefined;
  let pem;
  try {
    pem = readFileSync(option.value, "utf8");
  } catch (error) {
    throw badUrl(
      `the file that ${option.label} names cannot be read: ${String((error as NodeJS.ErrnoException).code)}.`,
    );
  }
  if (!pem.includes("-----BEGIN ")) throw badUrl(`the file that ${option.label} names is not PEM.`);
  return pem;
}

function findAuthorities({ sslrootcert }: Options, env: NodeJS.ProcessEnv): Option | undefined {
  if (sslrootcert?.value !== "system") return sslrootcert;
  if (env.SSL_CERT_FILE) return { value: env.SSL_CERT_FILE, label: "SSL_CERT_FILE", inUrl: false };
  const value = SYSTEM_BUNDLES.find((file) => existsSync(file));
  if (value === undefined)
    throw badUrl(`${sslrootcert.label}=system finds no authorities on this machine. Name their file in SSL_CERT_FILE.`);
  return { ...sslrootcert, value };
}

/** Undefined for plain text. */
export function planTls(options: Options, env: NodeJS.ProcessEnv): Tls | undefined {
  const { level, askedBy } = decideLevel(options);
  const minVersion = readChoice(options.ssl_min_protocol_version, VERSIONS);
  const maxVersion = readChoice(options.ssl_max_protocol_version, VERSIONS);
  if (level === "plain") return undefined;
  if ((options.sslcert === undefined) !== (options.sslkey === undefined))
    throw badUrl("a client certificate needs both sslcert and sslkey.");
  const authorities = findAuthorities(options, env);
  const readFiles = (): ConnectionOptions => ({
    ca: readPem(authorities),
    crl: readPem(options.sslcrl),
    cert: readPem(options.sslcert),
    key: readPem(options.sslkey),
    passphrase: options.sslpassword?.value,
    minVersion,
    maxVersion,
    // Said outright, so that NODE_TLS_REJECT_UNAUTHORIZED has no say.
    rejectUnauthorized: level !== "unverified",
    ...(level === "authority" && { checkServerIdentity: () => undefined }),
  });
  let last = readFiles();
  try {
    createSecureContext(last);
  } catch (error) {
    throw badUrl(`${(error as Error).message}. Check sslcert, sslkey, sslpassword and sslcrl.`);
  }
  function read(): ConnectionOptions {
    try {
      last = readFiles();
    } catch {
      // As while file descriptors run out. The last will do: the pool connects where a throw would end the process.
    }
    return { ...last };
  }
  return { askedBy, read };
}
