import { readFileSync } from "node:fs";
import { isIP } from "node:net";
import { join } from "node:path";
import { run, scratchFolder } from "./processes.js";

export interface Certificate {
  cert: string;
  key: string;
  /** The two are in `${file}.pem` and `${file}.key`. */
  file: string;
}

/** Makes a CA, or with `host` a server's certificate. With no `issuer` it is self-signed. */
export async function certify(issuer?: Certificate, host?: string): Promise<Certificate> {
  const file = join(scratchFolder(), "certificate");
  const name = `subjectAltName=${isIP(host ?? "") ? "IP" : "DNS"}:${host}`;
  const { code, stderr } = await run("openssl", [
    ..."req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2".split(" "),
    ...["-subj", host ? "/CN=server" : issuer ? "/CN=Test issuing CA" : "/CN=Test CA"],
    ...["-out", `${file}.pem`, "-keyout", `${file}.key`],
    ...(issuer ? ["-CA", `${issuer.file}.pem`, "-CAkey", `${issuer.file}.key`] : []),
    ...(host ? ["-addext", name, "-addext", "basicConstraints=CA:FALSE"] : []),
  ]);
  if (code !== 0) throw new Error(stderr);
  return { cert: readFileSync(`${file}.pem`, "utf8"), key: readFileSync(`${file}.key`, "utf8"), file };
}
