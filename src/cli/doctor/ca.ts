// Reads the private CA that was given with --ca-file, and chooses whom the doctor trusts.
import { X509Certificate } from "node:crypto";
import { readText } from "../arguments.js";
import { CommandError } from "../errors.js";
import type { Trust } from "./judge-certificate.js";

/** Gives the certificates in one spelling, so that two files can be compared. */
function listCertificates(pem: string): string[] {
  const blocks = [...pem.matchAll(/-----BEGIN CERTIFICATE-----([^-]*)/g)];
  return blocks.map(([, base64 = ""]) => new X509Certificate(Buffer.from(base64, "base64")).toString());
}

export async function readCa(file: string): Promise<string> {
  const text = await readText(file);
  const hint = "Give the CA's certificate in PEM form, from BEGIN CERTIFICATE to END CERTIFICATE.";
  let certificates;
  try {
    certificates = listCertificates(text);
  } catch (cause) {
    throw new CommandError(`A certificate in ${file} is damaged or cut short. ${hint}`, { cause });
  }
  if (certificates.length === 0) throw new CommandError(`${file} holds no PEM certificate. ${hint}`);
  return certificates.join("");
}

/** As in wrapping userdata, a CA that is given outranks the server's. */
export function chooseTrust(given: string | undefined, inUserdata: string | null): { trust: Trust; ca?: string } {
  const servers = inUserdata === null ? undefined : listCertificates(inUserdata).join("");
  if (given !== undefined && servers?.includes(given) !== true) return { trust: "flag", ca: given };
  return servers === undefined ? { trust: "public" } : { trust: "userdata", ca: servers };
}
