// Writing answers. Every error is an RFC 9457 problem document.
import type { OutgoingHttpHeaders, ServerResponse } from "node:http";
import type { ProblemDocument } from "../api/responses.js";
import { problemTypes, type Problem } from "../problems/problem.js";

const PROBLEM_JSON = "application/problem+json; charset=utf-8";
export const JSON_TYPE = "application/json; charset=utf-8";
export const TEXT_TYPE = "text/plain; charset=utf-8";
const RETRY_AFTER_SECONDS = 1;

export interface Answer {
  readonly status: number;
  /** The reason phrase, where it is not the usual one. */
  readonly title?: string;
  readonly headers: OutgoingHttpHeaders;
  readonly body: string | Buffer;
}

export function buildHeaders(type: string, length: number, requestId: string): OutgoingHttpHeaders {
  return {
    "Content-Type": type,
    "Content-Length": length,
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "X-Request-Id": requestId,
  };
}

export function buildSuccess(value: object, requestId: string): Answer {
  const body = `${JSON.stringify(value)}\n`;
  return { status: 200, headers: buildHeaders(JSON_TYPE, Buffer.byteLength(body), requestId), body };
}

export function buildFailure(problem: Problem, publicUrl: string, requestId: string): Answer {
  const { code, ...told } = problem;
  const { status } = problemTypes[code];
  const title = problem.title ?? problemTypes[code].title;
  const document: ProblemDocument = {
    code,
    title,
    ...told,
    status,
    type: `${publicUrl}/docs/refusals#${code}`,
    request_id: requestId,
  };
  const body = `${JSON.stringify(document)}\n`;
  const headers = buildHeaders(PROBLEM_JSON, Buffer.byteLength(body), requestId);
  if (status === 401) headers["WWW-Authenticate"] = "Bearer";
  if (status === 429 || status === 503) headers["Retry-After"] = RETRY_AFTER_SECONDS;
  return { status, title, headers, body };
}

export function send(response: ServerResponse, { status, title, headers, body }: Answer): void {
  response.writeHead(status, title, headers).end(body);
}

/** Gives the bytes for a connection on which Node made no response. */
export function formatRawAnswer({ status, title = "", headers, body }: Answer): string {
  const lines = Object.entries({ ...headers, Connection: "close" }).map(
    ([name, value]) => `${name}: ${String(value)}\r\n`,
  );
  return `HTTP/1.1 ${status} ${title}\r\n${lines.join("")}\r\n${body.toString()}`;
}
