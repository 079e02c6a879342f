// The names of a signal's fields, in all their spellings.
import { quote } from "../text/quote.js";
import type { Findings } from "./findings.js";
import { hint } from "./hints.js";
import { listSome } from "./quote.js";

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

export function fieldNamed(name: string): FieldName | undefined {
  return EXACT.get(name) ?? FOLDED.get(foldName(name));
}

/** What other tools call the same things. These are only ever suggested, never accepted. */
const SYNONYMS: Record<FieldName, readonly string[]> = {
  status: ["state", "result", "outcome", "success", "ok", "failure", "failed", "error", "statuscode"],
  exit_code: ["exit", "code", "rc", "returncode", "exitstatus", "errorlevel"],
  id: ["name", "host", "hostname", "instance", "instanceid", "uuid", "node"],
  reason: ["message", "msg", "description", "detail"],
  data: ["value", "payload"],
  log: ["output", "stdout", "stderr"],
};

/** Whether one letter added, dropped or changed, or two neighbours swapped, turns one word into the other. */
function isOneSlipApart(a: string, b: string): boolean {
  let same = 0;
  while (same < b.length && a[same] === b[same]) same++;
  const [restA, restB] = [a.slice(same), b.slice(same)];
  const swapped = restA.charAt(1) + restA.charAt(0) + restA.slice(2);
  return restA.slice(1) === restB || restA === restB.slice(1) || restA.slice(1) === restB.slice(1) || swapped === restB;
}

export function probablyMeant(name: string): FieldName | undefined {
  // "amp;" is what is left of an ampersand that a template escaped for HTML.
  const folded = foldName(name).replace(/^amp;/, "");
  return (
    FOLDED.get(folded) ??
    fieldNames.find((field) => SYNONYMS[field].includes(folded)) ??
    // Too many words are one slip away from "id": "ip" is not a misspelling.
    fieldNames.find((field) => field !== "id" && isOneSlipApart(folded, foldName(field)))
  );
}

function describeUnknown(name: string): string {
  const meant = probablyMeant(name);
  return meant === undefined ? quote(name) : `${quote(name)} (was ${meant} meant?)`;
}

/** Groups fields by what they mean, and reports the names that are unknown or spelled another way. */
export function sortFields(fields: readonly Field[], findings: Findings): SortedFields {
  const sorted: SortedFields = { status: [], exit_code: [], id: [], reason: [], data: [], log: [] };
  const unknown: string[] = [];
  const respelled: [string, FieldName][] = [];
  for (const field of fields) {
    const name = fieldNamed(field.name);
    if (name === undefined) {
      unknown.push(field.name);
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
      `A signal has no field named ${listSome(unknown, describeUnknown)}.`,
      hint(`The fields are ${fieldNames.join(", ")}. Put values of your own inside data.`, "data"),
    );
  }
  return sorted;
}
