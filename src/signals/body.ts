// Reads a body's bytes into fields. The text decides which form it has, since real clients get Content-Type wrong.
import { getBOMEncoding } from "@exodus/bytes/encoding.js";
import { findDeclaredEncoding, decodeText } from "./charset.js";
import { salvageTrailingFields, salvageFields } from "./salvage.js";
import { findFieldName, type Field, type FieldName } from "./fields.js";
import type { Findings } from "./findings.js";
import { looksLikeForm, readForm } from "./urlencoded.js";
import { parseContentEncoding, gunzip, looksGzipped, unpackBeginning } from "./gzip.js";
import { advise, type Advice } from "./hints.js";
import { UTF_16_WITHOUT_MARK } from "./json-diagnosis.js";
import { looksLikeJson, readJson } from "./json.js";
import { findBoundary, salvageParts, readMultipart } from "./multipart.js";
import type { SignalRequest, Status } from "./signal.js";
import { containsStatusField, parseStatus } from "./status.js";
import { adviseOnVariable, looksUnexpanded } from "./variables.js";

export interface Body {
  readonly form: "nothing" | "json" | "urlencoded" | "other";
  readonly fields: readonly Field[];
}

/** A body in a signal's terms, whichever program wrote it. */
export interface Translation {
  readonly fields: readonly Field[];
  /** What the body says without a `status` field. */
  readonly implied: readonly Status[];
  /** It says that the machine has booted, which it does after a failure too. */
  readonly hasBooted: boolean;
  readonly fallbackIds: readonly string[];
  /** These stand in where the request has no `reason` or `log` field. */
  readonly fallbackReason?: string;
  readonly fallbackLog?: string;
}

const UNREADABLE: Body = { form: "other", fields: [] };
/** A status further into a text is more likely a line of a log than an attempt at a field. */
const FIRST_FIELD_CHARACTERS = 12;

function explainUnreadable(text: string, bytes: Buffer, findings: Findings): [what: string, advice: Advice] {
  if (looksGzipped(bytes)) {
    return ["It is gzipped, but no header says so.", advise("Add Content-Encoding, or send it unpacked.", "gzip")];
  }
  if (text.includes("\0")) return [UTF_16_WITHOUT_MARK.what, UTF_16_WITHOUT_MARK.advice];
  if (/^(?:@\{|System\.)/.test(text)) {
    const advice = advise("Send the fields themselves, as a form.", "form");
    return ["PowerShell turned an object into text.", { ...advice, isInPowerShell: true }];
  }
  if (/^@.+$/.test(text)) {
    const advice = findings.word({
      curl: "curl reads @FILE after --data-binary, but not after --data-raw or inside quotes that are sent along.",
      wget: "wget reads a file with --post-file FILE, and no @.",
      powershell: "PowerShell reads a file with -InFile FILE, and no @.",
      other: "Read the file, and send what it holds.",
    });
    return ["It is a file's name, not its content.", advise(advice, "log")];
  }
  if (/^(?:#|\/[/*])/.test(text)) {
    return ["It begins with a comment, which neither JSON nor a form allows.", advise("Remove the comment.", "json")];
  }
  if (!/\s/.test(text) && looksUnexpanded(text)) {
    return ["It is a variable that was not expanded.", adviseOnVariable(text, findings.client)];
  }
  if (containsStatusField(text.slice(0, FIRST_FIELD_CHARACTERS))) {
    return ["It names a status, but in neither syntax.", advise("A form is name=value, joined by &.", "form")];
  }
  return [
    "It is free text.",
    advise("Put body=log or body=reason in the query, and the status too. Or send a form.", "log"),
  ];
}

/** What is left of "web-12" may be another machine's id, and half of some data would pass for the whole. */
function dropCutValue(fields: readonly Field[], findings: Findings): readonly Field[] {
  if (!findings.cutOff) return fields;
  const last = findFieldName(fields.at(-1)?.name ?? "");
  return last === "id" || last === "data" ? fields.slice(0, -1) : fields;
}

/** `wholeField` is the field whose text the whole body is, if the query names one. */
export async function readBody(
  request: SignalRequest,
  wholeField: FieldName | null,
  findings: Findings,
): Promise<Body> {
  // Under an unknown encoding or charset the bytes are still tried as UTF-8, but only a failure can come of that.
  const compression = parseContentEncoding(request.contentEncoding);
  if (compression === "unknown") {
    const advice = advise("Send gzip, or no Content-Encoding. A charset belongs in Content-Type.", "gzip");
    findings.fault("unreadable_body", "The Content-Encoding is not gzip.", advice);
  }
  const bytes = compression === "gzip" ? await gunzip(request.body, findings) : request.body;
  if (bytes === null) {
    findings.addSalvaged(salvageFields(unpackBeginning(request.body).toString()));
    return UNREADABLE;
  }

  const named = getBOMEncoding(bytes) ?? findDeclaredEncoding(request.contentType);
  if (named === null) {
    const advice = advise("Send UTF-8, which needs no charset.", "json");
    findings.fault("unreadable_body", "The Content-Type names an unknown charset.", advice);
  }
  const encoding = named ?? "utf-8";
  const boundary = wholeField === null ? findBoundary(bytes, request.contentType) : undefined;
  // Tools that sort their keys put the status after a long log.
  const ending = wholeField === null && compression === "none" ? request.ending : undefined;
  if (ending !== undefined) {
    findings.addSalvaged(
      boundary === undefined ? salvageTrailingFields(ending.toString()) : salvageParts(ending, boundary),
    );
  }
  if (boundary !== undefined) {
    return { form: "other", fields: await readMultipart(bytes, boundary, encoding, findings) };
  }

  const text = decodeText(bytes, encoding, findings);
  if (wholeField !== null) {
    return { form: "other", fields: dropCutValue([{ name: wholeField, text }], findings) };
  }

  const trimmed = text.trim();
  if (trimmed === "" || trimmed === "null") return { form: "nothing", fields: [] };
  if (looksLikeJson(trimmed)) {
    const fields = readJson(text, findings);
    if (fields !== null) return { form: "json", fields };
    findings.addSalvaged(salvageFields(trimmed));
    return UNREADABLE;
  }
  if (looksLikeForm(trimmed)) {
    return { form: "urlencoded", fields: dropCutValue(readForm(trimmed, encoding, findings), findings) };
  }
  if (parseStatus(trimmed) !== undefined) return { form: "other", fields: [{ name: "status", text: trimmed }] };
  const plain = looksGzipped(bytes) ? unpackBeginning(bytes).toString() : trimmed;
  findings.addSalvaged(dropCutValue(salvageFields(plain), findings));
  if (!findings.cutOff) {
    const [what, advice] = explainUnreadable(trimmed, bytes, findings);
    findings.fault("unreadable_body", `The body is not a JSON object, a form or a status word. ${what}`, advice);
  }
  return UNREADABLE;
}
