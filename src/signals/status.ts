// Reads a signal's status from its `status` and `exit_code` fields.
import { oneLine, quote } from "../text/sanitize.js";
import type { Field, SortedFields } from "./fields.js";
import type { Findings } from "./findings.js";
import { advise, type Advice } from "./hints.js";
import type { Status } from "./signal.js";
import { adviseOnVariable, looksUnexpanded, USE_LAST_EXIT_CODE } from "./variables.js";

const WORDS = new Map<string, Status>([
  ...["success", "succeeded", "ok"].map((word) => [word, "SUCCESS"] as const),
  ...["failure", "failed", "fail", "error"].map((word) => [word, "FAILURE"] as const),
  ...["progress", "started", "in_progress"].map((word) => [word, "PROGRESS"] as const),
]);

export function parseStatus(word: string): Status | undefined {
  return WORDS.get(word.trim().toLowerCase());
}

/** Tells whether a status ended up inside this value, for want of an & before it. */
export function containsStatusField(text: string): boolean {
  return /(?:status|exit.?code)["' ]{0,3}[=:]/i.test(text);
}

/** Gives the rest of a sentence that begins "The status" or "The exit code". */
function explainInvalid({ text, json }: Field, wanted: string): string {
  if (json === "null") return "is null, as when a variable is not set.";
  if (text.trim() === "") return "is empty, as when a variable is not set.";
  if (json !== undefined && /^[{[]/.test(json)) return `is an object or array, not ${wanted}.`;
  // What follows the other field's name is that field's value, which may be a secret.
  const runOn = /^.+?(?:\w\s*=|(?:data|log|reason)["' ]*:)/is.exec(text)?.[0];
  if (runOn !== undefined) return `${quote(runOn)} runs into another field. Only an & separates fields.`;
  if (looksUnexpanded(text)) return `${quote(text)} is a variable that was not expanded.`;
  if (/^\s*["'\u2018-\u201f]/.test(text)) return "has quotes around it, which were sent along as part of the value.";
  return `${quote(text)} is not ${wanted}.`;
}

function readStatus(field: Field, findings: Findings): Status | undefined {
  const status = parseStatus(field.text);
  if (status !== undefined) {
    if (field.text !== status)
      findings.note("status_spelling", `The status ${quote(field.text)} stands for ${status}.`);
  } else if (!findings.has("invalid_status")) {
    findings.fault(
      "invalid_status",
      `The status ${explainInvalid(field, "SUCCESS, FAILURE or PROGRESS")}`,
      looksUnexpanded(field.text)
        ? adviseOnVariable(field.text, findings.client)
        : advise("Send one of the three words, or let the exit code decide.", "exitCode"),
    );
  }
  return status;
}

/** Gives the exit code's digits without leading zeros. They stay text, since no length of them may round to another. */
function parseExitCode({ text }: Field): string | undefined {
  const [, sign, digits] = /^([+-]?)(\d+)(?:\.0+)?$/.exec(text.trim()) ?? [];
  const significant = digits?.replace(/^0+/, "");
  return significant === "" ? "0" : significant && `${sign === "-" ? "-" : ""}${significant}`;
}

const EXIT_CODE_SHOWN_CHARACTERS = 24;

/** Gives the reason of a failure that gives none. */
export function describeExitCode(exitCodes: readonly Field[]): string | null {
  const code = exitCodes.map(parseExitCode).find((each) => each !== undefined && each !== "0");
  return code === undefined ? null : `The script exited with code ${oneLine(code, EXIT_CODE_SHOWN_CHARACTERS)}`;
}

function adviseOnExitCode({ text }: Field, findings: Findings): Advice {
  const { client } = findings;
  if (looksUnexpanded(text)) return adviseOnVariable(text, client);
  // PowerShell's $? is True or False.
  if (client === "powershell" || (client === "curl" && /^(?:True|False)$/.test(text)))
    return { ...advise(USE_LAST_EXIT_CODE, "exitCode"), isInPowerShell: true };
  return advise("Send the number that the command exited with, which is 0 for a success.", "exitCode");
}

function readExitCode(field: Field, findings: Findings): string | undefined {
  const code = parseExitCode(field);
  if (code === undefined && !findings.has("invalid_exit_code")) {
    findings.fault(
      "invalid_exit_code",
      `The exit code ${explainInvalid(field, "a whole number")}`,
      adviseOnExitCode(field, findings),
    );
  }
  return code;
}

/**
 * Gives the status on which all that is legible agrees, or null if nothing is legible or there is no agreement.
 * `implied` is what the form of the body says by itself.
 */
export function resolveStatus(fields: SortedFields, implied: readonly Status[], findings: Findings): Status | null {
  const said = new Set<Status>();
  for (const field of fields.status) {
    const status = readStatus(field, findings);
    if (status !== undefined) said.add(status);
  }
  let firstCode: string | undefined;
  let codesDiffer = false;
  for (const field of fields.exit_code) {
    const code = readExitCode(field, findings);
    if (code === undefined) continue;
    said.add(code === "0" ? "SUCCESS" : "FAILURE");
    firstCode ??= code;
    codesDiffer ||= code !== firstCode;
  }
  // Progress that is only implied does not contradict a failure.
  for (const status of implied) if (status !== "PROGRESS" || !said.has("FAILURE")) said.add(status);
  if (said.size > 1 || codesDiffer) {
    const where = firstCode === undefined ? "The status says" : "The status and exit_code say";
    findings.fault(
      "conflicting_fields",
      codesDiffer
        ? "The field exit_code is given twice with different values."
        : `${where} ${[...said].join(" and ")} at once.`,
      advise("Send one status or one exit_code, in the query or in the body.", "exitCode"),
    );
  }
  const [status = null] = said;
  return said.size === 1 ? status : null;
}
