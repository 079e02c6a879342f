// Recognises the names of a signal's fields in all their spellings, and reports those that are unknown.
import { quote } from "../text/sanitize.js";
import type { Findings } from "./findings.js";
import { advise } from "./hints.js";

/** One name with its value, from the query or from any form of body. */
export interface Field {
  readonly name: string;
  /** A string's content, or any other JSON value as it was written. */
  readonly text: string;
  /** The value as it was written, if it came in JSON. */
  readonly json?: string;
}

const fieldNames = ["status", "exit_code", "id", "reason", "data", "log"] as const;
export type FieldName = (typeof fieldNames)[number];
export type SortedFields = Record<FieldName, Field[]>;

export function foldName(name: string): string {
  return name.trim().toLowerCase().replace(/[_-]/g, "");
}

const EXACT = new Map<string, FieldName>([...fieldNames.map((name) => [name, name] as const), ["UniqueId", "id"]]);
const FOLDED = new Map([...EXACT].map(([written, name]) => [foldName(written), name]));

export function findFieldName(name: string): FieldName | undefined {
  return EXACT.get(name) ?? FOLDED.get(foldName(name));
}

/** Tells whether a field holds any text that its sender likes, in which no other field is to be sought. */
export const isFreeText = (name: FieldName | undefined): name is "reason" | "data" | "log" =>
  name === "reason" || name === "data" || name === "log";

/** What other tools call the same things. These are only ever suggested, never accepted. */
const SYNONYMS: Record<FieldName, readonly string[]> = {
  status: ["state", "result", "outcome", "success", "ok", "failure", "failed", "error", "statuscode"],
  exit_code: ["exit", "code", "rc", "returncode", "exitstatus", "errorlevel"],
  id: ["name", "host", "hostname", "instance", "instanceid", "uuid", "node"],
  reason: ["message", "msg", "description", "detail"],
  data: ["value", "payload"],
  log: ["output", "stdout", "stderr"],
};

/** Tells whether one letter added, dropped or changed, or two neighbours swapped, turns one word into the other. */
export function isOneTypoApart(a: string, b: string): boolean {
  let same = 0;
  while (same < b.length && a[same] === b[same]) same++;
  const [restA, restB] = [a.slice(same), b.slice(same)];
  const swapped = restA.charAt(1) + restA.charAt(0) + restA.slice(2);
  return restA.slice(1) === restB || restA === restB.slice(1) || restA.slice(1) === restB.slice(1) || swapped === restB;
}

/** "amp;" is what is left of an ampersand that a template escaped for HTML. */
const foldLoosely = (name: string) => foldName(name).replace(/^amp;/, "");

/** Gives `status` or `exit_code`, for a name that is at most one typo from it. A synonym may mean something else. */
export function findVerdictField(name: string): "status" | "exit_code" | undefined {
  const folded = foldLoosely(name);
  if (isOneTypoApart(folded, "status")) return "status";
  return isOneTypoApart(folded, "exitcode") ? "exit_code" : undefined;
}

export function guessFieldName(name: string): FieldName | undefined {
  const folded = foldLoosely(name);
  return (
    FOLDED.get(folded) ??
    fieldNames.find((field) => SYNONYMS[field].includes(folded)) ??
    // Too many words are one typo away from "id": "ip" is not a misspelling.
    fieldNames.find((field) => field !== "id" && isOneTypoApart(folded, foldName(field)))
  );
}

const NAME_LIMIT_CHARACTERS = 32;
/** A word in capitals, or up to four in camel case, perhaps with a small number. */
const WORD = /^(?:[A-Z]{1,16}|[A-Z]?[a-z]{1,16}(?:[A-Z][a-z]{2,15}){0,3}(?:I[DPdp]|URL)?)?\d{0,2}$/;

/** A stray secret can parse as a name: base64 does, with its padding for the equals sign and the value. */
function looksLikeName({ name, text, json }: Field): boolean {
  if (name.length > NAME_LIMIT_CHARACTERS || (json === undefined && /^=*\s*$/.test(text))) return false;
  return name.split(/[_. [\]-]/).every((word) => WORD.test(word));
}

function describeUnknown(field: Field): string {
  const meant = guessFieldName(field.name);
  return meant === undefined ? quote(field.name) : `${quote(field.name)} (was ${meant} meant?)`;
}

function explainUnknown(unknown: readonly Field[]): string {
  const named = unknown.filter((field) => looksLikeName(field) || guessFieldName(field.name) !== undefined);
  return named.length > 0
    ? `A signal has no field named ${listSome(named, describeUnknown)}.`
    : "What stands in place of a field's name looks like none. It is not quoted here, since it may be a secret.";
}

/** Groups fields by what they mean, and reports the names that are unknown or spelled another way. */
export function sortFields(fields: readonly Field[], findings: Findings): SortedFields {
  const sorted: SortedFields = { status: [], exit_code: [], id: [], reason: [], data: [], log: [] };
  const unknown: Field[] = [];
  const respelled: [string, FieldName][] = [];
  for (const field of fields) {
    const name = findFieldName(field.name);
    if (name === undefined) {
      unknown.push(field);
      continue;
    }
    sorted[name].push(field);
    if (!EXACT.has(field.name)) respelled.push([field.name, name]);
  }
  if (respelled.length > 0) {
    const spellings = listSome(respelled, ([written, name]) => `${quote(written)} for ${name}`);
    findings.note("field_spelling", `The signal has ${spellings}.`);
  }
  if (unknown.length > 0) {
    findings.fault(
      "unknown_field",
      explainUnknown(unknown),
      advise(`The fields are ${fieldNames.join(", ")}. Put values of your own inside data.`, "data"),
    );
  }
  return sorted;
}

const LISTED_LIMIT = 5;

/** Describes the first few of some items, and says how many more there are. */
function listSome<Item>(items: readonly Item[], describe: (item: Item) => string): string {
  const listed = items.slice(0, LISTED_LIMIT).map(describe).join(", ");
  return items.length > LISTED_LIMIT ? `${listed} and ${items.length - LISTED_LIMIT} more` : listed;
}
