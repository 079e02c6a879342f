// Judges a server's certificate as a machine's curl would. It does no I/O, and is given the time.
import type { X509Certificate } from "node:crypto";
import { oneLine } from "../../text/sanitize.js";
import { formatDuration } from "../../text/time.js";
import { failed, passed, warning, type Finding } from "./check.js";

const SOON_MS = 14 * 86_400_000;
const NAMES_CHARACTERS = 120;

export interface Handshake {
  /** The server's own certificate first, and then each one's issuer, as far as it was sent or is trusted. */
  readonly chain: readonly [X509Certificate, ...X509Certificate[]];
  /** OpenSSL's code for why it does not trust the chain. The name is not part of that. */
  readonly distrust: string | null;
}

/** Whom a machine trusts: the public CAs, the CA that the server puts in userdata, or the one given with --ca-file. */
export type Trust = "public" | "userdata" | "flag";

const HAND_OVER = 'set WAITCOND_USERDATA_CA on the server, or add --ca-file FILE to "waitcond userdata"';

export const plainHttp = warning(
  "The URL is plain HTTP, so tokens and data cross the network in the clear.",
  "Unless you trust that network, serve HTTPS with a proxy or WAITCOND_TLS_CERT.",
);

/** Node gives no text for a name that is empty. */
const findCommonName = (name: string | undefined) => /^CN=(.*)$/m.exec(name ?? "")?.[1];
const quoteName = (name: string | undefined) => `"${oneLine(findCommonName(name) ?? name ?? "", NAMES_CHARACTERS)}"`;
const formatDay = (time: string) => new Date(time).toISOString().slice(0, 10);

/** curl looks at the common name only where there are no alternative names. */
function findWrongName(certificate: X509Certificate, host: string): Finding | undefined {
  const names = [...(certificate.subjectAltName ?? "").matchAll(/(?:DNS|IP Address):([^,]+)/g)].map(([, name]) => name);
  const commonName = findCommonName(certificate.subject);
  const subject = names.length > 0 ? "never" : "default";
  const matches = /^[\d.]+$|:/.test(host)
    ? certificate.checkIP(host) !== undefined || (names.length === 0 && commonName === host)
    : certificate.checkHost(host.replace(/\.$/, ""), { subject, partialWildcards: false }) !== undefined;
  if (matches) return undefined;
  return failed(
    `The certificate is for ${oneLine(names.join(", ") || (commonName ?? "no name"), NAMES_CHARACTERS)}, and not for ${host}.`,
    "Get one that has this name, or use one of its names in WAITCOND_PUBLIC_URL.",
  );
}

const describeLink = (certificate: X509Certificate, { chain }: Handshake) =>
  certificate === chain[0] ? "The certificate" : `The certificate of its issuer ${quoteName(certificate.subject)}`;

const RENEW = "Renew it, and reload whatever serves it.";

function findOutOfDate(handshake: Handshake, nowMs: number): Finding | undefined {
  for (const certificate of handshake.chain) {
    const { validFrom, validTo } = certificate;
    const which = describeLink(certificate, handshake);
    if (Date.parse(validTo) < nowMs) return failed(`${which} expired on ${formatDay(validTo)}.`, RENEW);
    if (Date.parse(validFrom) > nowMs)
      return failed(`${which} is not valid until ${formatDay(validFrom)}.`, "Check the clocks here and at its issuer.");
  }
  return undefined;
}

/** A certificate that lives for only days is renewed late as a rule, so "soon" is at most a quarter of its life. */
function findExpiring(handshake: Handshake, nowMs: number): Finding | undefined {
  for (const certificate of handshake.chain) {
    const [fromMs, toMs] = [Date.parse(certificate.validFrom), Date.parse(certificate.validTo)];
    if (toMs < nowMs || toMs - nowMs > Math.min(SOON_MS, (toMs - fromMs) / 4)) continue;
    return warning(
      `${describeLink(certificate, handshake)} expires in ${formatDuration((toMs - nowMs) / 1000)}.`,
      RENEW,
    );
  }
  return undefined;
}

function explainDistrust({ chain, distrust }: Handshake, trust: Trust): Finding {
  const [own, last = own] = [chain[0], chain.at(-1)];
  const issuer = quoteName(last.issuer);
  const isWhole = last.subject === last.issuer;
  const sendChain = "Serve the whole chain: the certificate and then its intermediates, as in fullchain.pem.";
  const privateCa = `Machines need the CA's certificate: ${HAND_OVER}. Then run the doctor with --ca-file FILE.`;
  if (!/SELF_SIGNED|UNABLE_TO|SIGNATURE_FAILURE/.test(distrust ?? ""))
    return failed(`The certificate is not trusted: ${distrust ?? ""}.`, "Have it issued anew, as a server's.");
  if (trust !== "public") {
    const ca = trust === "flag" ? "the CA in --ca-file" : "the CA in WAITCOND_USERDATA_CA";
    const hint = isWhole
      ? "Give that CA in its place."
      : `Either that is another CA, or an intermediate is missing. ${sendChain}`;
    return failed(`The chain ends at ${issuer}, and does not reach ${ca}.`, hint);
  }
  if (isWhole) {
    const what = chain.length === 1 ? "is self-signed" : `comes from the private CA ${issuer}`;
    return failed(`The certificate ${what}, so machines do not trust it.`, privateCa);
  }
  // A public CA's certificates say where a browser can fetch their issuer.
  if (chain.length === 1 && own.infoAccess?.includes("CA Issuers")) {
    return failed(
      `The intermediate certificate ${issuer} is missing. A browser fetches it, but curl does not.`,
      `${sendChain} If the CA is a private one, also give --ca-file FILE.`,
    );
  }
  return failed(
    `The certificate comes from ${issuer}, which machines do not know.`,
    `That looks like a private CA. ${privateCa} If it is a public one, an intermediate is missing from the chain.`,
  );
}

export function judgeCertificate(handshake: Handshake, host: string, trust: Trust, nowMs: number): Finding {
  const [own] = handshake.chain;
  const distrust =
    handshake.distrust === null ? undefined : (findOutOfDate(handshake, nowMs) ?? explainDistrust(handshake, trust));
  const finding = findWrongName(own, host) ?? distrust ?? findExpiring(handshake, nowMs);
  if (finding !== undefined) return finding;
  const until = `until ${formatDay(own.validTo)}`;
  if (trust === "public") return passed(`The certificate is good ${until}.`);
  if (trust === "userdata") return passed(`The certificate is good ${until}, by the CA that wrapped userdata carries.`);
  return warning(
    `The certificate is good ${until} by the CA in --ca-file, which the server does not hand to machines.`,
    `Unless their image has it, ${HAND_OVER}.`,
  );
}
