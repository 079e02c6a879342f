// Every problem that the server reports, and the errors that carry them.
import { refusals, type ProblemType, type RefusalCode } from "./refusals.js";

/** What can go wrong under /v1 besides a signal's refusal. */
const apiProblems = {
  unauthorized: {
    status: 401,
    title: "The API key is missing or wrong",
    hint: "Send an API key as Authorization: Bearer KEY.",
  },
  forbidden: { status: 403, title: "The API key may not do this", hint: "Use a key with a higher role." },
  invalid_request: {
    status: 400,
    title: "The request is not valid",
    hint: "See /openapi.json for what each route takes.",
  },
  not_found: { status: 404, title: "There is nothing here", hint: "See /openapi.json for the routes." },
  name_taken: {
    status: 409,
    title: "The name is in use",
    hint: "Choose another name, or use PUT, which is safe to repeat.",
  },
  handle_settled: {
    status: 409,
    title: "The handle has settled already",
    hint: "Reset the handle to begin a new round.",
  },
  not_started: {
    status: 409,
    title: "The handle's clock has not been started",
    hint: "Start the handle first, or change its timeout.",
  },
  failed: {
    status: 409,
    title: "The wait failed",
    hint: "Fix the cause and forget the failed id, then start the handle again.",
  },
  timed_out: {
    status: 409,
    title: "The wait timed out",
    hint: "Start the handle again to give slow machines more time.",
  },
  cancelled: { status: 409, title: "The wait was cancelled", hint: "Start the handle again to reopen it." },
  field_not_found: {
    status: 404,
    title: "The data has no such key",
    hint: "Check the key. Only a JSON object has keys, as from waitcond-data --json.",
  },
  pending: { status: 503, title: "The wait is not over yet", hint: "Ask again." },
  too_many_waiters: {
    status: 503,
    title: "Too many requests are waiting",
    hint: "Try again after the seconds in Retry-After.",
  },
  internal_error: {
    status: 500,
    title: "The server met a fault of its own",
    hint: "Look for this request_id in the server's log.",
  },
} as const satisfies Record<string, ProblemType>;

export type ProblemCode = RefusalCode | keyof typeof apiProblems;

export const problemTypes: Record<ProblemCode, ProblemType> = { ...refusals, ...apiProblems };

/** One occurrence of a problem, as it is told to the sender, the log and the rejection log. */
export interface Problem<Code extends ProblemCode = ProblemCode> {
  readonly code: Code;
  /** In place of the code's own, where that would mislead. */
  readonly title?: string;
  readonly detail: string;
  readonly hint: string;
  /** A fixed word for the kind of mistake, such as `quotes_stripped`. Never the sender's text. */
  readonly cause?: string;
  /** Where in the body's text the mistake is, counted in characters from 0. */
  readonly position?: number;
  /** The body fields or parameters whose values are at fault, in the order in which `detail` tells of them. */
  readonly fields?: string[];
}

export type Refusal = Problem<RefusalCode>;

export function problem<Code extends ProblemCode>(
  code: Code,
  detail: string,
  more: Partial<Omit<Problem, "code" | "detail">> = {},
): Problem<Code> {
  return { code, detail, hint: problemTypes[code].hint, ...more };
}

/** Abandons an API operation, and any transaction that it is in, with the answer to give. */
export class ProblemError extends Error {
  constructor(
    readonly problem: Problem,
    options?: ErrorOptions,
  ) {
    super(problem.detail, options);
  }
}

/** Says whether an error stands for an outage that passes, whose outcome is unknown. */
export function isUnavailable(error: unknown): error is ProblemError {
  return error instanceof ProblemError && error.problem.code === "unavailable";
}

export function noSuchHandle({ project, name }: { project: string; name: string }): ProblemError {
  const hint =
    "Check the name. The handle may be in another project, or have been deleted by its owner or by retention.";
  return new ProblemError(problem("handle_not_found", `The project ${project} has no handle named ${name}.`, { hint }));
}

export const invalid = (detail: string, hint?: string) =>
  new ProblemError(problem("invalid_request", detail, hint === undefined ? {} : { hint }));

/** Like `invalid`, for a fault that lies in the values of these body fields or parameters. */
export const invalidFields = (fields: string[], detail: string, hint = problemTypes.invalid_request.hint) =>
  new ProblemError(problem("invalid_request", detail, { hint, fields }));

/** The server cannot start, for a reason that its operator can fix. The message says how, and is shown alone. */
export class StartError extends Error {}
