// Translates the form of cloud-init's phone_home into a signal's terms. It has no status, so it is recognised narrowly:
// what only resembles it must not turn a failure into a success.
import { maskSecrets } from "../text/sanitize.js";
import type { Translation } from "./body.js";
import type { Field } from "./fields.js";
import type { Findings } from "./findings.js";
import { isValidId } from "./id.js";
import { containsStatusField } from "./status.js";
import { refuseConflict } from "./values.js";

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
