// Judges whether a URL's host is one that others can use, and says why a connection failed. It does no I/O.
import { ConnectionError, type WaitcondError } from "../../client/index.js";
import { failed, passed, warning, type Finding } from "./check.js";

/** Why no answer came. The code is Node's. */
export interface Failure {
  readonly code: string;
  readonly message: string;
}

const ONLY_FROM_HERE = "If the way is closed only from here, the line below will pass on a machine.";
/** In QEMU's user networking and VirtualBox's NAT, guests reach their host's loopback at this address. */
const HOST_OF_GUESTS = "10.0.2.2";

/** Gives an IPv6 address without its brackets. */
export const getHost = ({ hostname }: URL) => hostname.replace(/^\[|\]$/g, "");

const isLoopback = (host: string) => /^(127(\.\d+){3}|::1|::ffff:(127\.|7f\w\w:).*|(.+\.)?localhost\.?)$/.test(host);
export const isWildcard = (host: string) => host === "0.0.0.0" || host === "::";

/** `resolved` holds the host's addresses, as this machine finds them. */
export function judgeAddress(host: string, resolved: readonly string[] | Failure): Finding {
  if (isWildcard(host))
    return failed(
      `${host} is an address to listen on, and leads nowhere.`,
      "Set WAITCOND_PUBLIC_URL to the address at which machines reach the server.",
    );
  if (isLoopback(host)) {
    return failed(
      `${host} leads each machine to itself, so no other machine can signal.`,
      "That is fine while you try waitcond on this machine alone. For others, set WAITCOND_PUBLIC_URL to the " +
        "address at which they reach the server. With no proxy in front, also set WAITCOND_LISTEN=0.0.0.0:8040.",
    );
  }
  if ("code" in resolved) {
    const what = resolved.code === "ENOTFOUND" ? "does not resolve" : `could not be looked up (${resolved.code})`;
    return failed(`The name ${host} ${what}.`, `Add it to DNS, or correct WAITCOND_PUBLIC_URL. ${ONLY_FROM_HERE}`);
  }
  if (resolved.includes(host)) return passed(`${host} is not a loopback or wildcard address.`);
  const detail = `${host} resolves to ${resolved.join(", ")}`;
  if (!resolved.every((address) => isLoopback(address) || isWildcard(address))) return passed(`${detail}.`);
  return warning(
    `${detail}, which is this machine itself.`,
    "That may come from /etc/hosts. Machines need a real address for the name: run the line below on one.",
  );
}

const isNotTls = ({ code }: Failure) => /^(EPROTO|ERR_SSL_(WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG))$/.test(code);

/** Completes a sentence such as "Cannot connect:". */
export function describeFailure(failure: Failure): string {
  if (isNotTls(failure)) return "it does not speak TLS";
  if (failure.code.startsWith("HPE_")) return "the answer is not HTTP";
  if (failure.code.startsWith("ERR_SSL_"))
    return `TLS failed with "${failure.code.slice("ERR_SSL_".length).toLowerCase().replaceAll("_", " ")}"`;
  const known: Record<string, string> = {
    ECONNREFUSED: "nothing listens there",
    ECONNRESET: "the connection was closed",
    EPIPE: "the connection was closed",
    ETIMEDOUT: "no answer came in time",
    EHOSTUNREACH: "there is no route to it",
    ENETUNREACH: "there is no route to it",
    ENOTFOUND: "its name does not resolve",
    ENOENT: "there is no such socket",
    EACCES: "permission is denied",
  };
  return known[failure.code] ?? failure.message.replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase());
}

export function judgeConnection(url: URL, failure: Failure | undefined): Finding {
  if (failure === undefined) return passed(`${url.host} takes connections.`);
  const detail = `Cannot connect to ${url.host}: ${describeFailure(failure)}.`;
  if (url.hostname === HOST_OF_GUESTS && /^(ETIMEDOUT|E(HOST|NET)UNREACH|ECONNREFUSED)$/.test(failure.code)) {
    return failed(
      detail,
      `That is expected on a host of QEMU or VirtualBox guests, since only they reach it as ${HOST_OF_GUESTS}. ` +
        "Run the line below in a guest to test the way.",
    );
  }
  if (isNotTls(failure))
    return failed(detail, "Begin WAITCOND_PUBLIC_URL with http://, or give it the port that has TLS.");
  if (/^(ERR_SSL_|ECONNRESET)/.test(failure.code))
    return failed(detail, "Check that it has a certificate for this name, and asks for none from its clients.");
  const hint =
    failure.code === "ECONNREFUSED"
      ? "Check the port in WAITCOND_PUBLIC_URL, and that any proxy is running. Without one, WAITCOND_LISTEN must " +
        "take in this address, as 0.0.0.0 does and the default 127.0.0.1 does not."
      : "Check the address in WAITCOND_PUBLIC_URL, and that firewalls and security groups let its port through.";
  return failed(detail, `${hint} ${ONLY_FROM_HERE}`);
}

export function toFailure(error: unknown): Failure {
  const { code = "", message = "" } = error as Partial<Failure>;
  return { code, message };
}

export const isUntrusted = (error: WaitcondError) => /CERT|VERIFY/.test(toFailure(error.cause ?? {}).code);

/** Judges a first request to the API that got no answer of the API's. */
export function judgeUnreachable(error: WaitcondError): Finding {
  if (!(error instanceof ConnectionError))
    return failed("waitcond answers, but has no API at this URL.", "Check the port and the path in WAITCOND_URL.");
  const hint = isUntrusted(error)
    ? "WAITCOND_URL needs a name that the certificate has. Give a private CA with --ca-file."
    : "Check that the server is running, and that WAITCOND_URL leads to it.";
  const cause = describeFailure({ ...toFailure(error.cause ?? {}), message: error.message });
  return failed(`Cannot reach waitcond: ${cause}.`, hint);
}
