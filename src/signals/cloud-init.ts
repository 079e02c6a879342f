// Translates the two things that cloud-init sends by itself into a signal's terms. Neither has a status, so both are
// recognised narrowly: what only resembles them must not turn a failure into a success.
import { maskSecrets } from "../text/sanitize.js";
import { findFieldName, foldName, guessFieldName, type Field } from "./fields.js";
import type { Findings } from "./findings.js";
import { advise } from "./hints.js";
import { isValidId } from "./id.js";
import type { Status } from "./signal.js";
import { containsStatusField, parseStatus } from "./status.js";
import { refuseConflict } from "./values.js";

/** A body in a signal's terms. */
export interface Translation {
  readonly fields: readonly Field[];
  /** What the body says without a `status` field. */
  readonly implied: readonly Status[];
  /** It says that the machine has booted, which it does after a failure too. */
  readonly hasBooted: boolean;
  readonly fallbackIds: readonly string[];
  /** This is the reason where there is no `reason` field. */
  readonly fallbackReason?: string;
}

const PHONE_HOME_IDS = ["instance_id", "hostname", "fqdn"];

function isPhoneHomeField({ name, text }: Field): boolean {
  return (PHONE_HOME_IDS.includes(name) || /^pub_key_\w+$/.test(name)) && !containsStatusField(text);
}

export function translatePhoneHome(form: readonly Field[], findings: Findings): Translation | null {
  if (form.length === 0 || !form.every(isPhoneHomeField)) return null;
  const values = Object.fromEntries(form.map(({ name, text }) => [name, text]));
  const repeated = form.find(({ name, text }) => values[name] !== text);
  if (repeated !== undefined) findings.add(refuseConflict(repeated.name));
  const json = JSON.stringify(values);
  // cloud-init sends "N/A" for what it does not know.
  const ids = PHONE_HOME_IDS.map((name) => maskSecrets(values[name]?.trim() ?? "")).filter((id) => id !== "N/A");
  return {
    fields: [{ name: "data", text: json, json }],
    implied: [],
    hasBooted: true,
    fallbackIds: ids.filter(isValidId),
  };
}

const EVENT_KEYS = ["name", "description", "eventtype", "origin", "timestamp", "result", "files"];

/** Newer releases add keys of their own, which do no harm unless they could be a verdict. */
function mustBeRead({ name, text }: Field): boolean {
  if (findFieldName(name) !== undefined) return true;
  if (EVENT_KEYS.includes(foldName(name))) return false;
  const meant = guessFieldName(name);
  return meant === "status" || meant === "exit_code" || parseStatus(text) === "FAILURE";
}

/** Translates an event of the `reporting` webhook. */
export function translateReport(members: readonly Field[], findings: Findings): Translation | null {
  if (!members.some(({ name, text }) => name === "origin" && text === "cloudinit")) return null;
  const listValues = (key: string) => members.filter(({ name }) => foldName(name) === key).map(({ text }) => text);
  const isOnly = (key: string, value: string) => new Set(listValues(key)).size === 1 && listValues(key)[0] === value;
  const isLast = isOnly("eventtype", "finish") && isOnly("name", "modules-final");

  const results = listValues("result");
  const hasFailed = results.some((result) => parseStatus(result) === "FAILURE");
  const isKnown = (result: string) => result === "SUCCESS" || result === "WARN" || parseStatus(result) === "FAILURE";
  const hasResult = results.length > 0 && results.every(isKnown);
  if (isLast && !hasResult) {
    findings.fault(
      "invalid_status",
      "The result of cloud-init's last event is missing, or is not SUCCESS, WARN or FAIL.",
      advise("Leave origin out of a signal that cloud-init itself does not send.", "json"),
    );
  }

  return {
    fields: members.filter(mustBeRead),
    implied: isLast && !hasFailed ? [] : [hasFailed ? "FAILURE" : "PROGRESS"],
    hasBooted: isLast && hasResult && !hasFailed,
    fallbackIds: ["cloud-init"],
    fallbackReason: [listValues("name")[0], listValues("description")[0]].filter(Boolean).join(": "),
  };
}
