// Loads and checks the certificate and key that the server speaks TLS with.
import { X509Certificate, createPrivateKey } from "node:crypto";
import { createSecureContext } from "node:tls";
import { badSetting, readSettingFile } from "./settings.js";

export interface Tls {
  readonly certFile: string;
  readonly keyFile: string;
  readonly pem: { cert: Buffer; key: Buffer };
  readonly expiresMs: number;
}

function parseOrRefuse<Value>(setting: string, fix: string, parse: () => Value): Value {
  try {
    return parse();
  } catch (error) {
    throw badSetting(setting, `${fix}: ${(error as Error).message}`);
  }
}

export function readTls(certFile: string | undefined, keyFile: string | undefined): Tls {
  if (certFile === undefined) throw badSetting("tlsCert", "must be set along with WAITCOND_TLS_KEY.");
  if (keyFile === undefined) throw badSetting("tlsKey", "must be set along with WAITCOND_TLS_CERT.");
  const pem = { cert: readSettingFile("tlsCert", certFile), key: readSettingFile("tlsKey", keyFile) };
  const certificate = parseOrRefuse("tlsCert", "must name a PEM certificate", () => new X509Certificate(pem.cert));
  const key = parseOrRefuse("tlsKey", "must name a PEM key with no passphrase", () =>
    createPrivateKey({ key: pem.key, passphrase: "" }),
  );
  // A TLS context takes a key of another type than the certificate's, and then fails every handshake.
  if (!certificate.checkPrivateKey(key))
    throw badSetting("tlsKey", "must name the key of the first certificate in WAITCOND_TLS_CERT.");
  parseOrRefuse("tlsCert", "must name a PEM chain that TLS can use", () => createSecureContext(pem));
  return { certFile, keyFile, pem, expiresMs: Date.parse(certificate.validTo) };
}
