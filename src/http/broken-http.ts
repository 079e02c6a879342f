// Requests that Node's parser refuses. No handler sees them, so all that is known is the packet with the mistake in it.
import { randomUUID } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import type { Socket } from "node:net";
import { problem, type Problem, type Refusal } from "../problems/problem.js";
import { rateLimited } from "../service/gate.js";
import type { Service } from "../service/service.js";
import { excerptOf } from "../signals/excerpt.js";
import { asBytes, failure } from "./answer.js";
import { tokensOf, userAgentOf } from "./headers.js";
import { brokeOff } from "./signal-body.js";
import type { Site } from "./site.js";

export interface ClientError extends Error {
  code?: string;
  /** The parser's own fixed words. */
  reason?: string;
  rawPacket?: Buffer;
}

const TLS_HANDSHAKE = 0x16;
/** How long a refused sender may go on writing before its connection is cut. */
const LINGER_MS = 2000;

const badHttp = (cause: string, detail: string, hint?: string) =>
  problem("bad_http", detail, { cause, ...(hint && { hint }) });

export const strayBytes = badHttp(
  "stray_bytes",
  "Bytes came after the end of the request, so its Content-Length is missing or too small.",
  "Send a Content-Length that counts the body's bytes, not its characters.",
);

const ESCAPE_THE_URL = "In a URL, write a space as %20 and escape what is not ASCII. Or send the fields in the body.";

export function refusalFor({ code, reason, rawPacket }: ClientError): Refusal {
  if (code === "ERR_HTTP_REQUEST_TIMEOUT")
    return badHttp("too_slow", "The request did not come whole within its time limit.", brokeOff.hint);
  if (code === "HPE_HEADER_OVERFLOW")
    return badHttp("too_long", "The URL and headers are longer than 16 KiB.", "Send long fields in the body.");
  if (rawPacket?.[0] === TLS_HANDSHAKE)
    return badHttp("tls", "A TLS handshake came to a port that speaks plain HTTP.", "Use http: in the URL.");
  if (reason === undefined || code === "HPE_INVALID_EOF_STATE") return brokeOff;
  // After a space in the URL, the parser looks for the constant "HTTP/".
  const isInUrl = code === "HPE_INVALID_URL" || code === "HPE_INVALID_CONSTANT";
  return badHttp("syntax", `The HTTP parser says: ${reason}.`, isInUrl ? ESCAPE_THE_URL : undefined);
}

/** A packet's request line, headers and body, as far as it has them, read without any rules. */
export function dissect(packet: Buffer = Buffer.alloc(0)) {
  const text = packet.toString("latin1");
  const target = /^\s*[A-Za-z]+ +(\/\S*|https?:\S+)/.exec(text)?.[1];
  const blankLine = /\n\r?\n/.exec(text);
  const head = text.slice(0, blankLine?.index);
  const header = (name: string) => new RegExp(`^[ \\t]*${name}[ \\t]*:(.*)$`, "im").exec(head)?.[1]?.trim();
  const names = ["x-auth-token", "authorization", "user-agent"];
  const headers: IncomingHttpHeaders = Object.fromEntries(names.map((name) => [name, header(name)]));
  return {
    target,
    headers,
    body: blankLine === null ? undefined : packet.subarray(blankLine.index + blankLine[0].length),
  };
}

/** A request whose URL is not known may have been a signal, so it is recorded like one. */
async function record(
  service: Service,
  site: Site,
  source: string,
  error: ClientError,
  requestId: string,
): Promise<Problem> {
  const refusal = refusalFor(error);
  const { target, headers, body = Buffer.alloc(0) } = dissect(error.rawPacket);
  const url = site.signalUrl(target ?? "/signal");
  if (url === undefined) return refusal;
  const origin = { handleId: url.handleId, source, requestId };
  try {
    const pass = await service.gate.check(url.handleId, tokensOf(url, headers), source);
    if ("refusal" in pass && pass.refusal === rateLimited) return rateLimited;
    const result = await service.receive(pass, {
      ...origin,
      reading: { refusal, id: null },
      userAgent: userAgentOf(headers),
      excerpt: () => excerptOf({ query: "", contentType: undefined, contentEncoding: undefined, body }),
    });
    return "code" in result ? result : refusal;
  } catch (fault) {
    return service.intake.fail(origin, fault);
  }
}

/** Answers on the connection itself, and ends it. */
export function hangUp(site: Site, socket: Socket, refusal: Problem, requestId: string = randomUUID()): void {
  if (socket.writable) socket.end(asBytes(failure(refusal, site.publicUrl, requestId)));
  setTimeout(() => socket.destroy(), LINGER_MS).unref();
}

/** Never rejects. */
export async function refuseBroken(service: Service, site: Site, socket: Socket, error: ClientError): Promise<void> {
  const requestId = randomUUID();
  hangUp(site, socket, await record(service, site, site.source(socket), error, requestId), requestId);
}
