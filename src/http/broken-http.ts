// Requests that Node's parser refuses. No handler sees them, so they are read here from their bytes.
import { randomUUID } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { problem, type Problem, type Refusal } from "../problems/problem.js";
import { rateLimited } from "../service/auth/token-check.js";
import type { Service } from "../service/service.js";
import { makeExcerpt } from "../signals/excerpt.js";
import { readBrokenRequest } from "../signals/read.js";
import { formatRawAnswer, buildFailure } from "./answer.js";
import { GrowingBuffer } from "./growing-buffer.js";
import { isSignalMethod, toSignalRequest, listTokens, readUserAgent } from "./headers.js";
import { brokeOff, LATE_BYTES_MS } from "./signal-body.js";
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
const BROKEN_LIMIT_BYTES = 64 * 1024;

const badHttp = (cause: string, detail: string, hint?: string) =>
  problem("bad_http", detail, { cause, ...(hint && { hint }) });

export const strayBytes = badHttp(
  "stray_bytes",
  "Bytes came after the end of the request, so its Content-Length is missing or too small.",
  "Send a Content-Length that counts the body's bytes, not its characters.",
);

const headBrokeOff = badHttp(
  "broke_off",
  "The connection ended before the blank line that ends the headers.",
  "Send an empty line after the last header, and keep the sender up until it is answered.",
);

const ESCAPE_THE_URL = "In a URL, write a space as %20 and escape what is not ASCII. Or send the fields in the body.";

/** `whenEnded` is the refusal for a connection that ended with no mistake in its bytes. */
export function explainClientError({ code, reason, rawPacket }: ClientError, whenEnded = brokeOff): Refusal {
  if (code === "ERR_HTTP_REQUEST_TIMEOUT")
    return badHttp("too_slow", "The request did not come whole within its time limit.", brokeOff.hint);
  if (code === "HPE_HEADER_OVERFLOW")
    return badHttp("too_long", "The URL and headers are longer than 16 KiB.", "Send long fields in the body.");
  if (rawPacket?.[0] === TLS_HANDSHAKE)
    return badHttp("tls", "A TLS handshake came to a port that speaks plain HTTP.", "Use http: in the URL.");
  if (reason === undefined || code === "HPE_INVALID_EOF_STATE" || code?.startsWith("ERR_SSL")) return whenEnded;
  // After a space in the URL, the parser looks for the constant "HTTP/".
  const isInUrl = code === "HPE_INVALID_URL" || code === "HPE_INVALID_CONSTANT";
  return badHttp("syntax", `The HTTP parser says: ${reason}.`, isInUrl ? ESCAPE_THE_URL : undefined);
}

const HEADERS = ["x-auth-token", "authorization", "user-agent", "content-type", "content-encoding", "content-length"];

/** A packet's request line, headers and body, as far as it has them, read without any rules. */
function parseLeniently(packet: Buffer) {
  const text = packet.toString("latin1");
  const [requestLine, method = "", line] = /^\s*([A-Za-z]+) +((?:\/|https?:).*)/.exec(text) ?? [];
  // Where the blank line was forgotten, the body begins with the first line that looks like JSON or a form.
  const blankLine = line === undefined ? null : /\n(?:\r?\n|(?=\{|\w+=))/.exec(text);
  const head = text.slice(0, blankLine?.index);
  const header = (name: string) => new RegExp(`^[ \\t]*${name}[ \\t]*:(.*)$`, "im").exec(head)?.[1]?.trim();
  const headers: IncomingHttpHeaders = Object.fromEntries(HEADERS.map((name) => [name, header(name)]));
  const body = blankLine === null ? undefined : packet.subarray(blankLine.index + blankLine[0].length);
  const announcedBytes = Number.parseInt(headers["content-length"] ?? "1", 10);
  // A query goes on past a raw space, and a path ends there.
  let target = line?.replace(/ HTTP\/\S*\s*$/i, "").replace(/^([^? ]*) .*/, "$1");
  // An id that the bytes end in is left out: "web-1" may be what is left of "web-12".
  if (requestLine === text && target === line) target = target?.replace(/(?<=[?&])(?:unique[_-]?)?id=[^&?]*$/i, "");
  return {
    method: method.toUpperCase(),
    target: target && Buffer.from(target, "latin1").toString(),
    headers,
    body,
    isWhole: body !== undefined && body.length >= announcedBytes,
  };
}

/** The part of a packet that is no request line and no header. */
export const extractBody = (packet: Buffer) => parseLeniently(packet).body ?? packet;

/** The bytes of a request that the parser gave up on. Many senders write the body apart from the headers. */
export class BrokenRequest {
  readonly #bytes = new GrowingBuffer();

  /** `before` is what came of it ahead of the packet with the mistake. */
  constructor(
    readonly error: ClientError,
    before?: Buffer,
  ) {
    this.add(before);
    this.add(error.rawPacket);
  }

  add(packet: Buffer | undefined): void {
    if (packet !== undefined && this.#bytes.length < BROKEN_LIMIT_BYTES) this.#bytes.add(packet);
  }

  parseLeniently() {
    return parseLeniently(this.#bytes.bytes);
  }
}

/** A request whose URL is not known may have been a signal, so it is recorded like one. */
async function recordRefusal(
  service: Service,
  site: Site,
  source: string,
  broken: BrokenRequest,
  requestId: string,
): Promise<Problem> {
  const fault = explainClientError(broken.error, headBrokeOff);
  const first = broken.parseLeniently();
  const url = site.parseSignalUrl(first.target ?? "/signal");
  if (url === undefined) return fault;
  if (url.handleId !== null && !first.isWhole) await sleep(LATE_BYTES_MS);
  const { method, headers, body = Buffer.alloc(0), isWhole } = broken.parseLeniently();
  const sent = toSignalRequest(method, url, headers, body);
  const origin = { handleId: url.handleId, source, requestId };
  try {
    const checked = await service.tokens.check(url.handleId, listTokens(url, headers), source);
    if ("refusal" in checked && checked.refusal === rateLimited) return rateLimited;
    if (url.call !== undefined) {
      const result = await service.receiveCall(checked, origin, { refusal: fault, id: null }, readUserAgent(headers));
      return "code" in result ? result : fault;
    }
    const maySignal = "claims" in checked && isSignalMethod(method);
    const reading = maySignal
      ? await readBrokenRequest({ ...sent, fault, bodyIsWhole: isWhole })
      : { refusal: fault, id: null };
    const result = await service.receiveSignal(
      checked,
      origin,
      reading,
      readUserAgent(headers),
      makeExcerpt(sent, reading),
    );
    return "code" in result ? result : fault;
  } catch (error) {
    return service.signals.fail(origin, error);
  }
}

/** Answers on the connection itself, and ends it. */
export function hangUp(site: Site, socket: Socket, refusal: Problem, requestId: string = randomUUID()): void {
  if (socket.writable) socket.end(formatRawAnswer(buildFailure(refusal, site.publicUrl, requestId)));
  setTimeout(() => socket.destroy(), LINGER_MS).unref();
}

/** Never rejects. */
export async function refuseBroken(service: Service, site: Site, socket: Socket, broken: BrokenRequest): Promise<void> {
  const requestId = randomUUID();
  hangUp(site, socket, await recordRefusal(service, site, site.findSource(socket), broken, requestId), requestId);
}
