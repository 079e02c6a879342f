// Sends one request to the API, and gives its answer as a value or a typed error.
import type { ProblemDocument } from "../api/responses.js";
import { ApiError, ConnectionError, OlderServerError } from "./errors.js";
import { parseWithBigInts } from "./json.js";

/** The part of `fetch` that the client uses. */
export type Transport = (
  url: string,
  init: {
    method: string;
    headers: Record<string, string>;
    body?: string | Uint8Array<ArrayBuffer>;
    redirect: "manual";
    signal: AbortSignal;
  },
) => Promise<{ status: number; headers: { get(name: string): string | null }; text(): Promise<string> }>;

export interface ClientOptions {
  /** Where the server is, with its path prefix if it has one. */
  url: string;
  apiKey: string;
  /** For an admin key, or one with subprojects: the project to work in. */
  project?: string;
  /** `fetch` unless given. */
  transport?: Transport;
  /** Unless given, `JSON.parse` with a BigInt for each whole number that it would round. */
  parseJson?: (text: string) => unknown;
  /** How long an answer may take, besides the time for which a long poll is held. 30 unless given. */
  timeoutSeconds?: number;
}

type QueryValue = string | number | boolean | readonly string[] | undefined;

export interface Call {
  query?: Record<string, QueryValue>;
  body?: { type: string; content: string | Uint8Array<ArrayBuffer> };
  signal?: AbortSignal;
  /** For how long the server may hold the request on purpose. */
  heldSeconds?: number;
}

const TIMEOUT_SECONDS = 30;
/** A timer that is set for longer than this fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const toJsonBody = (value: object | string) => ({
  type: "application/json",
  content: typeof value === "string" ? value : JSON.stringify(value),
});

/** Encodes a name or id as one part of a path. */
export function encodeSegment(text: string): string {
  // URLs fold these away however they are escaped, which would make it another route.
  if (/^\.{0,2}$/.test(text)) throw new RangeError(`A name or id cannot be ${text === "" ? "empty" : `"${text}"`}.`);
  return encodeURIComponent(text);
}

/** The server trims an id, so a space keeps "." and ".." in the path. */
export const encodeId = (id: string) => encodeSegment(id.replace(/^\.\.?$/, "$& "));

export class Connection {
  /** This field is truly private, so that logging a client does not print its key. */
  readonly #options: ClientOptions;

  constructor(options: ClientOptions) {
    this.#options = options;
  }

  async json<Answer>(method: string, path: string, call?: Call): Promise<Answer> {
    const text = await this.text(method, path, call);
    const answer = parseObject(text, this.#options.parseJson ?? parseWithBigInts);
    if (answer === null) throw new ConnectionError("The answer is not a JSON object, so it is not waitcond's", 200);
    if (isHandleOfOlderServer(path, answer)) throw new OlderServerError();
    return answer as Answer;
  }

  async text(method: string, path: string, call: Call = {}): Promise<string> {
    const { status, headers, text } = await this.#exchange(method, path, call);
    if (status === 200) return text;
    const problem = parseProblem(text);
    if (problem !== null) throw new ApiError(noteOlderServer(problem), Number(headers.get("retry-after")) || null);
    const location = headers.get("location");
    const answer = location === null ? `HTTP ${status}` : `a redirect to ${location}`;
    throw new ConnectionError(`The answer was ${answer}, which is not waitcond's`, status);
  }

  async #exchange(method: string, path: string, { query, body, signal, heldSeconds = 0 }: Call) {
    const { url, apiKey, project, transport = fetch, timeoutSeconds = TIMEOUT_SECONDS } = this.#options;
    signal?.throwIfAborted();
    // Not AbortSignal.any: on Node 20 it leaks, and loses a timeout to the garbage collector.
    const stop = new AbortController();
    const abort = () => stop.abort();
    const limitSeconds = heldSeconds + timeoutSeconds;
    const timer = setTimeout(abort, Math.min(limitSeconds * 1000, LONGEST_TIMER_MS));
    signal?.addEventListener("abort", abort);
    try {
      const response = await transport(url.replace(/\/+$/, "") + path + formatQuery({ ...query, project }), {
        method,
        headers: { authorization: `Bearer ${apiKey}`, ...(body && { "content-type": body.type }) },
        body: body?.content,
        // Following one would turn a POST into a GET, and report its 200 as the POST's.
        redirect: "manual",
        signal: stop.signal,
      });
      return { status: response.status, headers: response.headers, text: await response.text() };
    } catch (cause) {
      signal?.throwIfAborted();
      const message = stop.signal.aborted ? `No answer came within ${limitSeconds} s` : findRootMessage(cause);
      throw new ConnectionError(message, null, { cause });
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
  }
}

/** Release 0.1.0 says neither `lost_after` nor `changed`, so a change that it made would be told as none. */
const isHandleOfOlderServer = (path: string, answer: object) =>
  !path.endsWith("/data") && "max_failures" in answer && !("lost_after" in answer);

/** The client chooses the method and the query's names, so a server that knows neither is most likely an older one. */
function noteOlderServer(problem: ProblemDocument): ProblemDocument {
  const isUnknown = /^(There is no query parameter|This route does not take|No route has this path)/.test(
    problem.detail,
  );
  return isUnknown ? { ...problem, detail: `${problem.detail} The server may be older than this client.` } : problem;
}

function formatQuery(query: Record<string, QueryValue>): string {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => `${name}=${encodeURIComponent(value)}`),
  );
  return pairs.length === 0 ? "" : `?${pairs.join("&")}`;
}

function parseObject(text: string, parse: (text: string) => unknown = JSON.parse): object | null {
  try {
    const value = parse(text);
    return typeof value === "object" ? value : null;
  } catch {
    return null;
  }
}

function parseProblem(text: string): ProblemDocument | null {
  const found: Partial<ProblemDocument> | null = parseObject(text);
  return typeof found?.code === "string" && typeof found.hint === "string" ? (found as ProblemDocument) : null;
}

/** fetch says only "fetch failed", and a host with several addresses gives an AggregateError with no message. */
function findRootMessage(error: unknown): string {
  // Not by instanceof, which fails for errors from another realm, as under a test runner.
  const { errors, cause = errors?.[0], message } = Object(error) as Partial<Error> & { errors?: unknown[] };
  return cause === undefined ? (message ?? String(error)) : findRootMessage(cause);
}
