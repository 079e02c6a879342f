// Reads the private CA that a wrapper is to trust.
import { X509Certificate } from "node:crypto";
import { invalidUserdata } from "./wrapping.js";

/** Only the certificates are kept, so nothing else in the file can reach a machine. */
export function readCertificates(pem: string): string[] {
  const hint = "Give the CA's certificate in PEM form, from BEGIN CERTIFICATE to END CERTIFICATE.";
  if (pem.includes("PRIVATE KEY-----")) throw invalidUserdata("bad_ca", "The CA holds a private key.", hint);
  const blocks = pem.split("-----BEGIN CERTIFICATE-----").slice(1);
  if (blocks.length === 0) throw invalidUserdata("bad_ca", "The CA holds no PEM certificate.", hint);
  return blocks.map((block, index) => {
    const [base64 = ""] = block.split("-----END CERTIFICATE-----");
    try {
      return new X509Certificate(Buffer.from(base64, "base64")).raw.toString("base64");
    } catch {
      throw invalidUserdata("bad_ca", `Certificate ${index + 1} of the CA is damaged or cut short.`, hint);
    }
  });
}
