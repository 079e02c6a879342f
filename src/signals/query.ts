import { fieldNamed, foldName, isFreeText, type Field, type FieldName } from "./fields.js";
import type { Findings } from "./findings.js";
import { readForm } from "./form.js";
import { hint } from "./hints.js";
import { splitRunOns } from "./malformed-failure.js";

export interface Query {
  readonly fields: readonly Field[];
  /** The field whose text the whole body is, by `body=`. */
  readonly wholeField: FieldName | null;
  /** By `accept=boot`, cloud-init's word that the machine has booted is a success. */
  readonly acceptsBoot: boolean;
}

const NO_QUERY: Query = { fields: [], wholeField: null, acceptsBoot: false };

export function readQuery(query: string, findings: Findings): Query {
  if (query === "") return NO_QUERY;
  const fields: Field[] = [];
  let wholeField: FieldName | null = null;
  let acceptsBoot = false;
  for (const field of readForm(query, "utf-8", findings)) {
    const name = foldName(field.name);
    if (name === "accept" || name === "body") findings.addLegible(splitRunOns([field]));
    if (name === "accept") {
      if (field.text.trim().toLowerCase() === "boot") acceptsBoot = true;
      else
        findings.fault(
          "unknown_field",
          "In the query, accept can only be boot.",
          "Write accept=boot, or leave it out.",
        );
      continue;
    }
    if (name !== "body") {
      fields.push(field);
      continue;
    }
    const named = fieldNamed(field.text);
    if (!isFreeText(named)) {
      const detail = "In the query, body must name the field log, reason or data.";
      findings.fault("unknown_field", detail, hint("The text itself goes in the request's body.", "log"));
    } else if (wholeField !== null && wholeField !== named) {
      const detail = "The field body is given twice with different values.";
      findings.fault("conflicting_fields", detail, hint("The body can be only one field's text.", "log"));
    } else {
      wholeField = named;
    }
  }
  return { fields, wholeField, acceptsBoot };
}
