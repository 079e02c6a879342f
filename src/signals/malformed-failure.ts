// The failure in a request that is refused. Were it dropped with the request, the script's closing SUCCESS would win.
import { createHash } from "node:crypto";
import type { Refusal } from "../problems/problem.js";
import { maskSecrets } from "../text/mask.js";
import { legibleFields } from "./damaged.js";
import { excerptOf } from "./excerpt.js";
import { fieldNamed, isOneSlipApart, verdictFieldNamed, type Field } from "./fields.js";
import { isValidId } from "./id.js";
import type { Signal, SignalRequest } from "./signal.js";
import { buriesStatus, statusNamed } from "./status.js";

const QUOTES = /^[\s"'`\\[(\u2018-\u201f]+/;
/** A value that runs on into other fields does so at once, so no more of it is searched. */
const RUN_ON_LIMIT_CHARACTERS = 8192;
const RUN_ONS_LIMIT = 16;

/** A word for failure, what is left of one from "FAIL" on, or "FAILURE" with one slip. */
function isFailingStatus(text: string): boolean {
  const word = /^[a-z]+(?![\w=-])/i.exec(text)?.[0].toLowerCase() ?? "";
  const isCut = word.startsWith("fail") && ["failure", "failed"].some((whole) => whole.startsWith(word));
  return statusNamed(word) === "FAILURE" || isCut || isOneSlipApart(word, "failure");
}

const isFailingExitCode = (text: string) => /^[+-]?(?:0x0*[1-9a-f]|0*[1-9])/i.test(text);

/** Whether a field plainly says failure, whatever stands around its value and with one slip in its name. */
export function saysFailure({ name, text }: Field): boolean {
  const field = verdictFieldNamed(name);
  if (field === undefined) return false;
  const value = text.slice(0, 99).replace(QUOTES, "");
  return field === "status" ? isFailingStatus(value) : isFailingExitCode(value);
}

/** Takes apart the values that hold further fields for want of an &, as in "id=a;exit_code=1". */
export function splitRunOns(fields: readonly Field[]): Field[] {
  let left = RUN_ONS_LIMIT;
  return fields.flatMap((field) => {
    const { name, text, json } = field;
    if (json !== undefined) return field;
    const runsOn = fieldNamed(name) === "id" ? buriesStatus(text) : verdictFieldNamed(name) && /[=:]/.test(text);
    return runsOn && left-- > 0 ? legibleFields(`${name}=${text.slice(0, RUN_ON_LIMIT_CHARACTERS)}`) : field;
  });
}

/** The one valid id among some fields. Of two, neither can be blamed. */
export function onlyId(fields: readonly Field[]): string | null {
  const ids = fields
    .filter(({ name, json = '"' }) => fieldNamed(name) === "id" && /^["\d-]/.test(json))
    .map(({ text }) => maskSecrets(text.trim()))
    .filter(isValidId);
  return new Set(ids).size === 1 ? (ids[0] ?? null) : null;
}

/**
 * What is stored beside the refusal. A reason is never guessed from damaged text, where it may run on into data that
 * read keys must not see. The body's beginning is kept as the log instead.
 */
export function malformedFailure(request: SignalRequest, refusal: Refusal, read: Omit<Signal, "status">): Signal {
  return {
    ...read,
    status: "FAILURE",
    reason: read.reason ?? "Its signal says failure, but is malformed",
    log: read.log ?? (excerptOf(request) || null),
    notes: [{ code: refusal.code, detail: refusal.detail }],
    requestDigest: createHash("sha256").update(`${request.query}\n`).update(request.body).digest("base64url"),
  };
}
