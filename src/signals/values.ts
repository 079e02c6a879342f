// Reads and bounds the values of a signal's `id`, `reason`, `data` and `log`.
import { maskSecrets, quote } from "../text/sanitize.js";
import type { Field, FieldName } from "./fields.js";
import type { Findings } from "./findings.js";
import { advise, buildFault, type Fault } from "./hints.js";
import { ID_LIMIT_CHARACTERS, isValidId } from "./id.js";
import { looksUnexpanded } from "./variables.js";

const REASON_LIMIT_CHARACTERS = 4096;
const LOG_LIMIT_CHARACTERS = 16_384;
const GAP = " [...] ";

export function refuseConflict(name: string): Fault {
  return buildFault(
    "conflicting_fields",
    `The field ${quote(name)} is given twice with different values.`,
    advise("Send each field once, in the query or in the body.", "form"),
  );
}

/** Tells whether a field that came more than once had one value. If not, that is reported. */
function checkAgreement(name: FieldName, values: readonly string[], findings: Findings): boolean {
  if (values.every((value) => value === values[0])) return true;
  findings.add(refuseConflict(name));
  return false;
}

function explainInvalidId({ json }: Field, id: string): string | null {
  if (json !== undefined && !/^["\d-]/.test(json)) return "The id is neither text nor a number.";
  if (isValidId(id)) return null;
  // What follows a line break is not quoted, since it may be another field.
  const firstLine = /^.*?[\p{Cc}\p{Cs}]/su.exec(id)?.[0];
  return firstLine !== undefined
    ? `The id ${quote(firstLine)} holds a line break or another control character, as when a command prints more than was meant.`
    : `The id ${quote(id)} is longer than ${ID_LIMIT_CHARACTERS} characters.`;
}

/** Gives null if there is no id, it is not valid, or there are two. */
export function readId(fields: readonly Field[], findings: Findings): string | null {
  const ids: string[] = [];
  for (const field of fields) {
    const id = maskSecrets(field.text.trim());
    if (id === "" || field.json === "null") continue;
    const why = explainInvalidId(field, id);
    if (why === null) {
      ids.push(id);
    } else {
      findings.fault("invalid_id", why, advise("Send one short line of text, such as the host name.", "form"));
      break;
    }
  }
  const [id] = ids;
  if (id === undefined || !checkAgreement("id", ids, findings)) return null;
  if (looksUnexpanded(id)) {
    findings.note(
      "unexpanded_variable",
      `The id ${quote(id)} looks like a variable that was not expanded, so every machine may send this same id.`,
    );
  }
  return id;
}

/** Gives a text field's first value, masked. */
function readText(name: FieldName, fields: readonly Field[], findings: Findings): string | null {
  const texts = fields.filter((field) => field.json !== "null").map((field) => field.text);
  checkAgreement(name, texts, findings);
  return texts[0] === undefined ? null : maskSecrets(texts[0]);
}

// A character takes at most two code units, so these look at no more of a long text than they could keep.
const takeHead = (text: string, count: number) =>
  Array.from(text.slice(0, 2 * count))
    .slice(0, count)
    .join("");
const takeTail = (text: string, count: number) =>
  Array.from(text.slice(-2 * count))
    .slice(-count)
    .join("");
const exceeds = (text: string, count: number) => text.length > count && takeHead(text, count).length < text.length;

export function readReasonAndLog(reasons: readonly Field[], logs: readonly Field[], findings: Findings) {
  let reason = readText("reason", reasons, findings);
  let log = readText("log", logs, findings);
  const cuts: string[] = [];
  if (reason !== null && exceeds(reason, REASON_LIMIT_CHARACTERS)) {
    const half = REASON_LIMIT_CHARACTERS / 2;
    reason = takeHead(reason, half - GAP.length) + GAP + takeTail(reason, half);
    cuts.push(`The reason is longer than ${REASON_LIMIT_CHARACTERS} characters, so only its head and tail are kept.`);
  }
  if (log !== null && exceeds(log, LOG_LIMIT_CHARACTERS)) {
    log = takeTail(log, LOG_LIMIT_CHARACTERS);
    cuts.push(`Only the last ${LOG_LIMIT_CHARACTERS} characters of the log are kept.`);
  }
  if (cuts.length > 0) findings.note("truncated", cuts.join(" "));
  return { reason, log };
}

/** Gives the data as it was sent: not masked, not cut and not parsed. */
export function readDataJson(fields: readonly Field[], findings: Findings): string | null {
  const values = fields.map((field) => field.json ?? JSON.stringify(field.text));
  checkAgreement("data", values, findings);
  return values[0] ?? null;
}

/**
 * What .NET writes for a collection that is turned into text, such as System.Collections.Hashtable or System.Object[].
 */
const COLLECTION_TYPE = /^System\.(?:Collections\.\S+|Management\.Automation\.OrderedHashtable|[\w.]+\[,*\](?:\[\])*)$/;

/** Says why a success's data cannot be stored. Others will use it, so it is refused rather than kept damaged. */
export function findDataDamage([data]: readonly Field[], { notes }: Findings): Fault | undefined {
  if (data === undefined) return undefined;
  if (COLLECTION_TYPE.test(data.text.trim())) {
    return buildFault(
      "invalid_data",
      "The data is just the name of a .NET type: PowerShell turned a collection into text.",
      { ...advise("A form holds only text, so send JSON.", "data"), isInPowerShell: true },
      { cause: "type_name" },
    );
  }
  if (!data.text.includes("\ufffd") || !notes.some(({ code }) => code === "invalid_bytes")) return undefined;
  return buildFault(
    "invalid_data",
    "Some bytes of the data are not text in the body's charset.",
    advise("Send UTF-8, or base64 for what is not text, or name the charset.", "charset"),
    { cause: "invalid_bytes" },
  );
}
