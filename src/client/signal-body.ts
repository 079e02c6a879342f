// An operator's signal as JSON text. The server does not take a missing status for a success, so the client says it.
import { stringifyWithBigInts } from "./json.js";
import type { SignalFields } from "./requests.js";

/** Any other field may be a status in another spelling, which only the server can judge. */
const NEUTRAL_FIELDS = ["id", "reason", "data", "log"];

function hasNeutralFieldsAlone(text: string): boolean {
  try {
    const names = Object.keys(JSON.parse(text) as object);
    return names.length > 0 && names.every((name) => NEUTRAL_FIELDS.includes(name));
  } catch {
    return false;
  }
}

/** The text is judged and not the object, since `toJSON` may give a status that the object's own fields lack. */
export function renderSignal(fields: SignalFields | string): string {
  const text = typeof fields === "string" ? fields : stringifyWithBigInts(fields);
  // An Error, a promise or a class with private fields also becomes "{}", and is no success.
  if (text === "{}" && fields.constructor.name === "Object") return '{"status":"SUCCESS"}';
  return hasNeutralFieldsAlone(text) ? text.replace("{", '{"status":"SUCCESS",') : text;
}
