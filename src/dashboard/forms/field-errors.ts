// Finds the field that an error is about, and puts the error in the form's words.
import { printable } from "../../text/sanitize.js";
import { listFieldsAtFault } from "../api-errors.js";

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

/** Puts the field's label in place of the API's name, with which a sentence such as `expect[2] must be …` begins. */
function reword(sentence: string, name: string, label: string): string {
  const [, item, rest] = new RegExp(String.raw`^${name}(?:\[(\d+)\])? (.*)`, "s").exec(sentence) ?? [];
  if (rest === undefined) return sentence;
  const subject = item === undefined ? label : `Number ${Number(item) + 1} of ${label}`;
  return `${subject} ${REWORDINGS.reduce((text, pair) => text.replace(...pair), rest)}`;
}

/** Gives none if the error is about anything but the form's fields. It is then shown whole. */
export function findFieldErrors(error: Error | null, fields: FieldTexts): FieldError[] {
  if (error instanceof FieldError) return [error];
  const names = listFieldsAtFault(error);
  const detail = printable(error?.message ?? "");
  const sentences = detail.split(new RegExp(String.raw`(?<=\.) (?=(?:${names.join("|")})\b)`));
  const errors = names.flatMap((name) => {
    // The form's one field for labels stands for add_labels and remove_labels too.
    const field = name.replace(/^(add|remove)_/, "");
    const label = fields[field]?.label;
    const sentence = sentences.find((each) => each.split(/\W/, 1)[0] === name) ?? detail;
    return label === undefined ? [] : new FieldError(field, reword(sentence, name, label));
  });
  return errors.length === names.length ? errors : [];
}
