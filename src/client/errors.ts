// The errors that the client throws.
import type { ProblemDocument } from "../api/responses.js";
import type { WaitOutcome } from "./wait.js";

/** Every way in which a request can go wrong. An abort is not one: it throws its signal's reason. */
export abstract class WaitcondError extends Error {
  /** Whether the same request may well succeed later, as when the server is restarting. */
  abstract readonly transient: boolean;
}

/** waitcond answered with a problem document. */
export class ApiError extends WaitcondError {
  override readonly name = "ApiError";
  readonly status: number;
  readonly code: string;
  readonly transient: boolean;

  constructor(
    readonly problem: ProblemDocument,
    readonly retryAfterSeconds: number | null,
  ) {
    super(problem.detail);
    this.status = problem.status;
    this.code = problem.code;
    this.transient = isTransient(problem.status);
  }
}

/** No answer came, or none of waitcond's: `status` is then that of whatever answered, such as a proxy. */
export class ConnectionError extends WaitcondError {
  override readonly name = "ConnectionError";
  readonly transient: boolean;

  constructor(
    message: string,
    readonly status: number | null,
    options?: ErrorOptions,
  ) {
    super(message, options);
    this.transient = status === null ? !isTlsMistake(options?.cause) : isTransient(status);
  }
}

/** The server did what was asked, but its answer lacks what this client needs. */
export class OlderServerError extends WaitcondError {
  override readonly name = "OlderServerError";
  readonly transient = false;

  constructor() {
    super("The request was carried out, but the server is older than this client. Upgrade the server first.");
  }
}

/** A wait for one machine cannot end: the handle has succeeded, and that id is not among those that it expects. */
export class UnexpectedIdError extends WaitcondError {
  override readonly name = "UnexpectedIdError";
  readonly transient = false;

  constructor(
    readonly handle: WaitOutcome,
    readonly id: string,
  ) {
    super(`${handle.name} has succeeded, and does not expect the id ${id}.`);
  }
}

/** A certificate that is not trusted, or https:// for a server that speaks no TLS. fetch gives the code in a cause. */
function isTlsMistake(error: unknown): boolean {
  const { code = "", cause } = Object(error) as { code?: string; cause?: unknown };
  return /CERT|VERIFY|^ERR_SSL_|^EPROTO$/.test(code) || (cause !== undefined && isTlsMistake(cause));
}

/** 52x is what a CDN says of an origin that is down. */
function isTransient(status: number): boolean {
  return [408, 429, 502, 503, 504].includes(status) || (status >= 520 && status <= 524);
}
