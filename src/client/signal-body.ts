// An operator's signal as JSON text. The server does not take a missing status for a success, so the client says it.
import { stringifyWithBigInts } from "./json.js";
import type { SignalFields } from "./requests.js";

/** Any other field may be a status in another spelling, which only the server can judge. */
const NEUTRAL_FIELDS = ["id", "reason", "data", "log"];

/** Null for what is not a plain object. An Error or a promise has no fields either, and is no success. */
function listFields(value: unknown): string[] | null {
  if (Object.prototype.toString.call(value) !== "[object Object]") return null;
  return Object.entries(value as object).flatMap(([name, part]) => (part === undefined ? [] : [name]));
}

const areNeutral = (names: string[] | null) => names?.every((name) => NEUTRAL_FIELDS.includes(name)) ?? false;

function listFieldsInText(text: string): string[] | null {
  try {
    const names = listFields(JSON.parse(text));
    // "{}" is what JSON.stringify makes of an Error.
    return names?.length === 0 ? null : names;
  } catch {
    return null;
  }
}

export function renderSignal(fields: SignalFields | string): string {
  if (typeof fields === "string")
    return areNeutral(listFieldsInText(fields)) ? fields.replace("{", '{"status":"SUCCESS",') : fields;
  return stringifyWithBigInts(areNeutral(listFields(fields)) ? { ...fields, status: "SUCCESS" } : fields);
}
