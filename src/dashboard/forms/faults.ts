// Finds the field that an error is about, and puts the error in the form's words.
import { ApiError } from "../../client/index.js";
import { printable } from "../../text/sanitize.js";

export interface FieldText {
  readonly label: string;
  readonly help?: string;
  readonly placeholder?: string;
}

/** A form's fields, by their names in the API. */
export type FieldTexts = Readonly<Record<string, FieldText>>;

/** A fault of one field that the page itself has found, such as text that no request could hold. */
export class FieldError extends Error {
  constructor(
    readonly field: string,
    message: string,
    readonly link?: { readonly href: string; readonly text: string },
  ) {
    super(message);
  }
}

/** Where the API speaks of JSON, or of a field by its name. */
const REWORDINGS: [RegExp, string][] = [
  [/^must be null, or a list of/, "must be empty, or hold"],
  [/ \(write a long number as text\)/, ""],
  [/^(is \d+, but) expect lists only (\d+)/, "$1 there are only $2 expected ids"],
];

/** The API tells each fault in a sentence that begins with the field's name, as in `expect[2] must be …`. */
function splitByField(detail: string, fields: FieldTexts): FieldError[] {
  const subject = String.raw`(?:add_|remove_)?(${Object.keys(fields).join("|")})(?:\[(\d+)\])? (?=must |lists |has |is )`;
  const found = [...detail.matchAll(new RegExp(String.raw`(?<=^|\. )${subject}`, "g"))];
  if (found[0]?.index !== 0) return [];
  return found.map(({ 0: beginning, 1: field = "", 2: item, index }, at) => {
    const rest = detail.slice(index + beginning.length, found[at + 1]?.index).trim();
    const label = fields[field]?.label ?? field;
    const who = item === undefined ? label : `Number ${Number(item) + 1} of ${label}`;
    return new FieldError(field, `${who} ${REWORDINGS.reduce((text, pair) => text.replace(...pair), printable(rest))}`);
  });
}

/** Gives none for an error that is about no field. */
export function findFieldErrors(error: Error | null, fields: FieldTexts): FieldError[] {
  if (error instanceof FieldError) return [error];
  return error instanceof ApiError && error.code === "invalid_request" ? splitByField(error.message, fields) : [];
}

export const isNameTaken = (error: unknown) => error instanceof ApiError && error.code === "name_taken";
