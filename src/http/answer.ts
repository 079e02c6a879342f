// Writing answers. Every error is an RFC 9457 problem document.
import type { OutgoingHttpHeaders, ServerResponse } from "node:http";
import type { ProblemDocument } from "../api/responses.js";
import { problemTypes, type Problem } from "../problems/problem.js";

const PROBLEM_JSON = "application/problem+json; charset=utf-8";
export const JSON_TYPE = "application/json; charset=utf-8";
const RETRY_AFTER_SECONDS = 1;

export interface Answer {
  readonly status: number;
  /** The reason phrase, where it is not the usual one. */
  readonly title?: string;
  readonly headers: OutgoingHttpHeaders;
  readonly text: string;
}

function headersOf(type: string, text: string, requestId: string): OutgoingHttpHeaders {
  return {
    "Content-Type": type,
    "Content-Length": Buffer.byteLength(text),
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "X-Request-Id": requestId,
  };
}

export function success(type: string, body: string, requestId: string): Answer {
  const text = type === JSON_TYPE ? `${body}\n` : body;
  return { status: 200, headers: headersOf(type, text, requestId), text };
}

export function failure(problem: Problem, publicUrl: string, requestId: string): Answer {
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
  const text = `${JSON.stringify(document)}\n`;
  const headers = headersOf(PROBLEM_JSON, text, requestId);
  if (status === 401) headers["WWW-Authenticate"] = "Bearer";
  if (status === 429 || status === 503) headers["Retry-After"] = RETRY_AFTER_SECONDS;
  return { status, title, headers, text };
}

export function send(response: ServerResponse, { status, title, headers, text }: Answer): void {
  response.writeHead(status, title, headers).end(text);
}

/** For a connection on which Node made no response. */
export function asBytes({ status, title = "", headers, text }: Answer): string {
  const lines = Object.entries({ ...headers, Connection: "close" }).map(
    ([name, value]) => `${name}: ${String(value)}\r\n`,
  );
  return `HTTP/1.1 ${status} ${title}\r\n${lines.join("")}\r\n${text}`;
}
