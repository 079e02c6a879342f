// Finds the failure in a request that is refused. If it were dropped with the request, the script's closing SUCCESS
// would win.
import { createHash } from "node:crypto";
import { stripVTControlCharacters } from "node:util";
import type { Refusal } from "../problems/problem.js";
import { maskSecrets } from "../text/sanitize.js";
import { salvageFields } from "./salvage.js";
import { makeExcerpt } from "./excerpt.js";
import { findFieldName, isFreeText, isOneTypoApart, guessFieldName, findVerdictField, type Field } from "./fields.js";
import { isValidId } from "./id.js";
import type { Signal, SignalRequest } from "./signal.js";
import { containsStatusField, parseStatus } from "./status.js";

const BEFORE_VALUE = /^[\s="'`\\[(\u2018-\u201f]+/;
/** A value that runs on into other fields does so at once, so no more of it is searched. */
const RUN_ON_LIMIT_CHARACTERS = 8192;
const RUN_ONS_LIMIT = 16;

/** Recognises a word for failure, what is left of one from "FAIL" on, or "FAILURE" with one typo. */
function isFailingStatus(text: string): boolean {
  const word = /^[a-z]+(?![\w=-])/i.exec(text)?.[0].toLowerCase() ?? "";
  const isCut = word.startsWith("fail") && ["failure", "failed"].some((whole) => whole.startsWith(word));
  return parseStatus(word) === "FAILURE" || isCut || isOneTypoApart(word, "failure");
}

const isFailingExitCode = (text: string) => /^[+-]?(?:0x0*[1-9a-f]|0*[1-9])/i.test(text);

/** Tells whether a field plainly says failure, whatever stands around its value and with one typo in its name. */
export function saysFailure({ name, text }: Field): boolean {
  const field = findVerdictField(name);
  if (field === undefined) return false;
  const value = stripVTControlCharacters(text.slice(0, 99)).normalize("NFKC").replace(BEFORE_VALUE, "");
  return field === "status" ? isFailingStatus(value) : isFailingExitCode(value);
}

/** `curl -d @file` drops a file's line breaks, which gives "FAILUREreason=disk full". */
function restoreLineBreaks(text: string): string {
  return /^[\w.-]+=/.test(text) ? text.replace(/(?:status|exit_code|uniqueid|id|reason|data|log)=/gi, "\n$&") : text;
}

/** Gives the text in which to look for further fields, if this value seems to hold some. */
function findRunOn({ name, text }: Field): string | undefined {
  const beginning = text.slice(0, RUN_ON_LIMIT_CHARACTERS);
  if (findFieldName(name) === "id" || findVerdictField(name) !== undefined) {
    const runsOn = findFieldName(name) === "id" ? containsStatusField(beginning) : /.[=:]/s.test(beginning);
    return runsOn ? `${name}=${restoreLineBreaks(beginning)}` : undefined;
  }
  if (isFreeText(guessFieldName(name))) return undefined;
  // An unknown name may stand for free text, so only one word may come before the status.
  return /^[\w.-]*[;,?\r\n]+((?:status|exit_code)=.*)/is.exec(beginning)?.[1];
}

/** Takes apart the values that hold further fields for want of an &, as in "id=a;exit_code=1". */
export function splitRunOns(fields: readonly Field[]): Field[] {
  let left = RUN_ONS_LIMIT;
  return fields.flatMap((field) => {
    const runOn = field.json === undefined && left > 0 ? findRunOn(field) : undefined;
    if (runOn === undefined) return field;
    left--;
    return salvageFields(runOn);
  });
}

/** Other services take /fail or /1 after the URL for a result. A number beside a status is more likely an id. */
export function readPathFields(segment: string, hasStatus: boolean): Field[] {
  if (!/^\d+$/.test(segment)) return salvageFields(segment);
  return hasStatus ? [] : [{ name: "exit_code", text: segment }];
}

/** Gives the one valid id among some fields. Of two, neither can be blamed. */
export function findSoleId(fields: readonly Field[]): string | null {
  const ids = fields
    .filter(({ name, json = '"' }) => findFieldName(name) === "id" && /^["\d-]/.test(json))
    .map(({ text }) => maskSecrets(text.trim()))
    .filter(isValidId);
  return new Set(ids).size === 1 ? (ids[0] ?? null) : null;
}

/**
 * Builds what is stored beside the refusal. A reason is never guessed from damaged text, where it may run on into data
 * that read keys must not see. The body's beginning is kept as the log instead.
 */
export function buildMalformedFailure(request: SignalRequest, refusal: Refusal, read: Omit<Signal, "status">): Signal {
  return {
    ...read,
    status: "FAILURE",
    reason: read.reason ?? "Its signal says failure, but is malformed",
    log: read.log ?? (makeExcerpt(request).text || null),
    notes: [{ code: refusal.code, detail: refusal.detail }],
    requestDigest: createHash("sha256").update(`${request.query}\n`).update(request.body).digest("base64url"),
  };
}
