// The doctor's own connections to the public URL. They carry no API key, and a failure is a result like any other.
import { X509Certificate } from "node:crypto";
import { lookup } from "node:dns";
import { once } from "node:events";
import { request as requestHttp, type IncomingMessage } from "node:http";
import { request as requestHttps } from "node:https";
import { connect, isIP } from "node:net";
import { connect as connectTls, rootCertificates, type DetailedPeerCertificate, type TLSSocket } from "node:tls";
import { promisify } from "node:util";
import { getHost, toFailure, type Failure } from "./judge-address.js";
import type { Handshake } from "./judge-certificate.js";
import type { Answer, ProbeRequest } from "./judge-path.js";

const CONNECT_LIMIT_MS = 10_000;
/** As long as wrapped userdata gives a signal. */
const ANSWER_LIMIT_SECONDS = 20;
/** Whatever answers may send without end. */
const ANSWER_LIMIT_CHARACTERS = 65_536;

const timedOut: Failure = { code: "ETIMEDOUT", message: "" };

export function resolveHost(host: string): Promise<string[] | Failure> {
  return promisify(lookup)(host, { all: true }).then((found) => found.map(({ address }) => address), toFailure);
}

function readHandshake(socket: TLSSocket): Handshake {
  const own = socket.getPeerCertificate(true);
  const chain: [X509Certificate] = [new X509Certificate(own.raw)];
  const seen = new Set([own]);
  // A root is its own issuer, and a chain that breaks off has none.
  let next = own.issuerCertificate as DetailedPeerCertificate | undefined;
  for (; next !== undefined && !seen.has(next); next = next.issuerCertificate) {
    seen.add(next);
    chain.push(new X509Certificate(next.raw));
  }
  return { chain, distrust: socket.authorized ? null : String(socket.authorizationError) };
}

/**
 * Opens one connection. It trusts `ca` alone, or else the public CAs alone, since what this machine trusts besides
 * says nothing of a new one.
 */
export async function tryConnecting(url: URL, ca?: string): Promise<{ failure?: Failure; handshake?: Handshake }> {
  const [host, isTls] = [getHost(url), url.protocol === "https:"];
  const port = Number(url.port) || (isTls ? 443 : 80);
  const tlsOptions = {
    servername: isIP(host) === 0 ? host : undefined,
    ca: ca ?? [...rootCertificates],
    // curl too takes an intermediate in place of its root.
    allowPartialTrustChain: true,
    rejectUnauthorized: false,
    checkServerIdentity: () => undefined,
  };
  const socket = isTls ? connectTls({ host, port, ...tlsOptions }) : connect({ host, port });
  const signal = AbortSignal.timeout(CONNECT_LIMIT_MS);
  try {
    await once(socket, isTls ? "secureConnect" : "connect", { signal });
    return isTls ? { handshake: readHandshake(socket as TLSSocket) } : {};
  } catch (error) {
    return { failure: signal.aborted ? timedOut : toFailure(error) };
  } finally {
    socket.destroy();
  }
}

async function readAnswer(response: IncomingMessage): Promise<Answer> {
  const { localAddress: address = "", localPort: port = 0 } = response.socket;
  let text = "";
  for await (const piece of response.setEncoding("utf8")) {
    text += piece as string;
    if (text.length > ANSWER_LIMIT_CHARACTERS) break;
  }
  return { status: response.statusCode ?? 0, headers: response.headers, text, local: { address, port } };
}

/** The certificate is judged apart. A probe holds no secret, so it goes on past a bad one, to find the other faults. */
export async function sendProbe(
  { method, url, headers, body }: ProbeRequest,
  heldSeconds = 0,
): Promise<Answer | Failure> {
  const signal = AbortSignal.timeout(Math.ceil(heldSeconds + ANSWER_LIMIT_SECONDS) * 1000);
  const options = { method, headers, signal, agent: false, rejectUnauthorized: false };
  const request = (url.startsWith("https:") ? requestHttps : requestHttp)(url, options);
  // Like curl, it announces no body where it has none, and does not ask for the connection to be closed.
  for (const name of ["Connection", ...(body ? [] : ["Content-Length", "Transfer-Encoding"])])
    request.removeHeader(name);
  try {
    return await readAnswer(
      await new Promise<IncomingMessage>((resolve, reject) => {
        request.on("response", resolve).on("error", reject).end(body);
      }),
    );
  } catch (error) {
    return signal.aborted ? timedOut : toFailure(error);
  } finally {
    request.destroy();
  }
}
