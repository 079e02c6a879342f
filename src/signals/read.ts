// A request's bytes to a signal or a refusal. A success or progress comes only from a reading without any fault.
// A failure needs only to be legible: every fault beside it becomes a note.
import { problem } from "../problems/problem.js";
import { readBody, type Body } from "./body.js";
import { translatePhoneHome, translateReport, type Translation } from "./cloud-init.js";
import { fieldNamed, sortFields, type Field } from "./fields.js";
import { Findings } from "./findings.js";
import { hint } from "./hints.js";
import { readQuery, type Query } from "./query.js";
import type { Reading, SignalRequest } from "./signal.js";
import { agreedStatus, buriesStatus } from "./status.js";
import { readDataJson, readId, readReasonAndLog } from "./values.js";

const missingStatus = problem(
  "invalid_status",
  "The signal has no status and no exit_code. If one was written, an unquoted & may have ended the command before it.",
  { hint: hint("Put quotes around a URL or form that holds an &.", "query") },
);

const statusInId = problem(
  "invalid_status",
  "The status or exit_code stands inside the id. Only an & separates fields: a second ? or a semicolon does not.",
  { hint: hint("Join fields with an &, and put quotes around the whole.", "query") },
);

function givesStatus({ name }: Field): boolean {
  const field = fieldNamed(name);
  return field === "status" || field === "exit_code";
}

function translate(body: Body, query: Query, findings: Findings): Translation {
  let translation: Translation | null = null;
  if (body.form === "json") translation = translateReport(body.fields, findings);
  if (body.form === "urlencoded" && !query.fields.some(givesStatus))
    translation = translatePhoneHome(body.fields, findings);
  return translation ?? { fields: body.fields, implied: [], fallbackIds: [] };
}

/** Never rejects, whatever the bytes. Time and memory are linear in their number. */
export async function readSignal(request: SignalRequest): Promise<Reading> {
  const findings = new Findings();
  if (request.fault !== undefined) findings.add(request.fault);
  const query = readQuery(request.query, findings);
  const body = await readBody(request, query.wholeField, findings);
  const { fields: bodyFields, implied, fallbackIds, fallbackReason } = translate(body, query, findings);
  const fields = sortFields(query.fields.concat(bodyFields), findings);
  if (fields.reason.length === 0 && fallbackReason) fields.reason.push({ name: "reason", text: fallbackReason });

  let status = agreedStatus(fields, implied, findings);
  // Without this, "?id=a?exit_code=1" would leave the verdict to a default, or to what the body implies.
  const isStated = fields.status.length > 0 || fields.exit_code.length > 0;
  if (!isStated && fields.id.some(({ text, json }) => json === undefined && buriesStatus(text))) {
    findings.add(statusInId);
  }
  const id = readId(fields.id, findings);
  const { reason, log } = readReasonAndLog(fields.reason, fields.log, findings);
  const dataJson = readDataJson(fields.data, findings);

  const { faults, notes } = findings;
  if (faults[0] !== undefined && status !== "FAILURE") return { refusal: faults[0], id };
  if (status === null) {
    const isHeatForm = body.form === "json" || (body.form === "nothing" && request.query === "");
    if (!isHeatForm) return { refusal: missingStatus, id };
    findings.note("status_defaulted", "The signal has no status, which stands for SUCCESS.");
    status = "SUCCESS";
  }
  for (const { code, detail } of faults) findings.note(code, detail);
  return { signal: { status, id, fallbackIds, reason, dataJson, log, notes } };
}
