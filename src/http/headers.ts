// What a request's headers say about its sender and its body.
import type { IncomingHttpHeaders } from "node:http";
import type { SignalRequest } from "../signals/signal.js";
import { maskSecrets, oneLine } from "../text/sanitize.js";
import type { SignalUrl } from "./site.js";

export const readBearerToken = (authorization: string | undefined) =>
  /^bearer(?: +|$)(.*)/i.exec(authorization ?? "")?.[1];

export function listTokens(url: Pick<SignalUrl, "token">, headers: IncomingHttpHeaders): string[] {
  // Node joins a repeated header with commas.
  const inHeader = headers["x-auth-token"]?.toString().split(", ", 2) ?? [];
  const inUrl = url.token?.replace(/^%24/, "$").replace(/^%7B%7B/i, "{{");
  return [inUrl, ...inHeader, readBearerToken(headers.authorization)].filter((token) => token !== undefined);
}

export function readUserAgent(headers: IncomingHttpHeaders): string | null {
  return headers["user-agent"] === undefined ? null : oneLine(maskSecrets(headers["user-agent"]), 200);
}

export const isSignalMethod = (method: string) => method === "POST" || method === "PUT";

export const hasNoLength = (headers: IncomingHttpHeaders) =>
  headers["content-length"] === undefined && headers["transfer-encoding"] === undefined;

export function toSignalRequest(
  method: string,
  { query }: SignalUrl,
  headers: IncomingHttpHeaders,
  body: Buffer,
): SignalRequest {
  return {
    method,
    query: query ?? "",
    announcesQuery: query !== undefined,
    body,
    contentType: headers["content-type"],
    contentEncoding: headers["content-encoding"],
    userAgent: headers["user-agent"],
    announcesBody: !hasNoLength(headers),
    expectsContinue: headers.expect !== undefined,
    statusHeader: headers.status?.toString(),
  };
}
