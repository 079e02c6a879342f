// Why a signal can be refused. A title is also the HTTP reason phrase, which is all that some clients show, and
// PowerShell deletes whatever stands in angle brackets: so all wording here is plain ASCII without them.

export interface ProblemType {
  readonly status: number;
  readonly title: string;
  /** What to do, where the place that finds the problem knows nothing more particular. */
  readonly hint: string;
  /** The sender's script is at fault, so the refusal fails a handle that has `fail_on_malformed`. */
  readonly malformed?: true;
}

const malformed = (status: number, title: string, hint: string) => ({ status, title, hint, malformed: true }) as const;

export const refusals = {
  invalid_json: malformed(400, "The body is not valid JSON", "Check the shell quoting around the body."),
  not_an_object: malformed(400, "The body is not a JSON object", 'Send one object, such as {"status":"SUCCESS"}.'),
  unreadable_body: malformed(400, "The body cannot be read", "Send a JSON object, a form, or one status word."),
  unknown_field: malformed(400, "The signal has an unknown field", "Put values of your own inside data."),
  invalid_status: malformed(400, "The status is missing or not valid", "Send SUCCESS, FAILURE or PROGRESS."),
  invalid_exit_code: malformed(400, "The exit code is not a whole number", "Send a number, such as exit_code=0."),
  invalid_id: malformed(400, "The id is not valid", "Send up to 255 characters of text with no control characters."),
  invalid_data: malformed(400, "The data is damaged", "Send the data as JSON, in UTF-8."),
  conflicting_fields: malformed(400, "The fields contradict each other", "Send each field once."),
  too_deep: malformed(400, "The JSON is nested too deeply", "Keep within 64 levels."),
  too_large: malformed(413, "The body is too large", "Keep within 1 MiB. Send only the tail of a log."),
  field_spelling: malformed(
    400,
    "A field name is not spelled exactly",
    "This handle is strict: write field names in lower case, as in status and exit_code.",
  ),
  status_spelling: malformed(
    400,
    "The status is not spelled exactly",
    "This handle is strict: write SUCCESS, FAILURE or PROGRESS in capitals.",
  ),
  status_defaulted: malformed(400, "The signal has no status", 'This handle is strict: send {"status":"SUCCESS"}.'),
  invalid_bytes: malformed(
    400,
    "The body has bytes that are not text",
    "This handle is strict: send UTF-8, or name the charset in Content-Type.",
  ),
  unexpected_id: malformed(
    403,
    "The id is not expected",
    "Send one of the ids that the handle expects, or the id that the token is bound to.",
  ),
  invalid_query: {
    status: 400,
    title: "The query is not valid",
    hint: "See /openapi.json for what a beat and a read of data take.",
  },
  read_not_allowed: {
    status: 403,
    title: "This handle may not read that one",
    hint: "Add the name to this handle's setting reads. Both must be in one project.",
  },
  token_missing: {
    status: 401,
    title: "The token is missing",
    hint: "Send the token in the X-Auth-Token header, or post to the handle's signal_url.",
  },
  token_invalid: {
    status: 401,
    title: "The token is not valid",
    hint: "Send the handle's token exactly as it was given.",
  },
  token_revoked: {
    status: 401,
    title: "The token was revoked",
    hint: "The handle was reset, its tokens were revoked, or this machine was forgotten. Read the handle again for a new token.",
  },
  token_wrong_handle: {
    status: 401,
    title: "The token belongs to another handle",
    hint: "Take the endpoint and the token from the same handle.",
  },
  wrong_url: {
    status: 401,
    title: "This is not the handle's signal URL",
    hint: "Post to the handle's endpoint or signal_url. The routes under /v1 are for API keys.",
  },
  handle_not_found: {
    status: 404,
    title: "There is no such handle",
    hint: "Check that the URL is the handle's endpoint or signal_url, whole.",
  },
  handle_gone: {
    status: 410,
    title: "The handle was deleted",
    hint: "Nobody waits for this signal any more. Do not retry.",
  },
  machine_replaced: {
    status: 410,
    title: "The machine was replaced",
    hint: "Do not retry. If it is the new machine after all, build it once more.",
  },
  method_not_allowed: {
    status: 405,
    title: "A signal needs POST or PUT",
    hint: "Have the client send a POST.",
  },
  handle_full: {
    status: 409,
    title: "The handle is full",
    hint: "A handle holds 110,000 ids and 64 MiB. Send less data, or use another handle.",
  },
  bad_http: {
    status: 400,
    title: "The request is not valid HTTP",
    hint: "End lines with CRLF, put no space before a header's colon, and send Host and a Content-Length in bytes.",
  },
  rate_limited: {
    status: 429,
    title: "Too many requests without a good token",
    hint: "Fix the token. Requests with a good token are never limited.",
  },
  unavailable: {
    status: 503,
    title: "The server cannot store anything just now",
    hint: "Try again after the seconds in Retry-After. A signal with an id is always safe to repeat.",
  },
} as const satisfies Record<string, ProblemType>;

export type RefusalCode = keyof typeof refusals;
