// Reads a request's bytes as a signal or a refusal. A success or progress comes only from a reading without any fault.
// A failure needs only to be legible: every fault beside it becomes a note, and one that is refused fails all the same.
import type { Refusal } from "../problems/problem.js";
import { readBody, type Body, type Translation } from "./body.js";
import { refuseMissingStatus, onlyBooted, standsForSuccess } from "./default-status.js";
import { findFieldName, sortFields, type Field, type SortedFields } from "./fields.js";
import { Findings } from "./findings.js";
import { addLine, advise, buildFault } from "./hints.js";
import { readPathFields, buildMalformedFailure, findSoleId, saysFailure, splitRunOns } from "./malformed-failure.js";
import { translatePhoneHome } from "./phone-home.js";
import { translateEvent } from "./reporting.js";
import { readQuery, type Query } from "./urlencoded.js";
import type { Reading, SignalRequest, Status } from "./signal.js";
import { resolveStatus, containsStatusField, describeExitCode } from "./status.js";
import { findDataDamage, readDataJson, readId, readReasonAndLog } from "./values.js";

const statusInId = buildFault(
  "invalid_status",
  "The status or exit_code stands inside the id. Only an & separates fields: a second ? or a semicolon does not.",
  advise("Join fields with an &, and put quotes around the whole.", "query"),
);

const statusInHeader = buildFault(
  "invalid_status",
  "The status is in a header, where it is not read.",
  advise("Send it in the body or the query.", "form"),
);

function givesStatus({ name }: Field): boolean {
  const field = findFieldName(name);
  return field === "status" || field === "exit_code";
}

function translate(body: Body, query: Query, findings: Findings): Translation {
  let translation: Translation | null = null;
  if (body.form === "json") translation = translateEvent(body.fields, findings);
  if (body.form === "urlencoded" && !query.fields.concat(splitRunOns(body.fields)).some(givesStatus))
    translation = translatePhoneHome(body.fields, findings);
  return translation ?? { fields: body.fields, implied: [], hasBooted: false, fallbackIds: [] };
}

/** Without this, "?id=a?exit_code=1" would leave the verdict to whatever else the request says. */
function hidesStatusInId({ status, exit_code, id }: SortedFields): boolean {
  const buried = id.filter(({ text, json }) => json === undefined && containsStatusField(text));
  return buried.length > 0 && (status.length + exit_code.length === 0 || splitRunOns(buried).some(saysFailure));
}

async function readWithoutLine(request: SignalRequest): Promise<Reading> {
  const findings = new Findings(request);
  const query = readQuery(request.query, findings);
  const salvagedFromQuery = findings.takeSalvaged();
  const body = await readBody(request, query.wholeField, findings);
  const salvagedFromBody = findings.takeSalvaged();
  const translation = translate(body, query, findings);
  const { fields: bodyFields, implied, hasBooted, fallbackIds, fallbackReason, fallbackLog } = translation;
  const fields = sortFields(query.fields.concat(bodyFields), findings);
  if (fields.reason.length === 0 && fallbackReason) fields.reason.push({ name: "reason", text: fallbackReason });
  if (fields.log.length === 0 && fallbackLog) fields.log.push({ name: "log", text: fallbackLog });

  const stated = resolveStatus(fields, hasBooted && query.acceptsBoot ? [...implied, "SUCCESS"] : implied, findings);
  if (hidesStatusInId(fields)) findings.add(statusInId);
  if (stated === null && request.statusHeader !== undefined) findings.add(statusInHeader);
  const id = readId(fields.id, findings);
  const { reason, log } = readReasonAndLog(fields.reason, fields.log, findings);
  const dataJson = readDataJson(fields.data, findings);
  const { faults, notes } = findings;
  // This is spelled out, since to add keys to a spread takes V8 as long as all the rest of this function.
  const toSignal = (status: Status, mayComeTwice = false) => ({
    status,
    id,
    fallbackIds,
    reason,
    dataJson,
    log,
    notes,
    mayComeTwice,
    sender: query.sender,
  });

  if (stated === "FAILURE") {
    for (const { code, detail } of faults) findings.note(code, detail);
    const ownId = fields.id.length > 0 ? (id ?? findSoleId(query.fields)) : findSoleId(salvagedFromBody);
    const ownReason = reason?.trim() ? reason : describeExitCode(fields.exit_code);
    return { signal: { ...toSignal(stated), id: ownId, reason: ownReason } };
  }

  if (faults[0] !== undefined) {
    const refusal = faults[0];
    const inQuery = splitRunOns(query.fields).concat(salvagedFromQuery);
    const inBody = splitRunOns(bodyFields).concat(salvagedFromBody);
    const elsewhere = [
      ...readPathFields(request.wordAfterUrl ?? "", stated !== null),
      { name: "status", text: request.statusHeader ?? "" },
    ];
    const ownId = findSoleId(inQuery) ?? findSoleId(inBody);
    if (!implied.includes("FAILURE") && !inQuery.concat(inBody, elsewhere).some(saysFailure)) {
      // What is left of "web-12" may be another machine's id.
      const likelyId = findings.cutOff || refusal.cause === "cut_short" ? null : ownId;
      // An id that runs on into other fields may hold their data.
      return { refusal, id: id !== null && containsStatusField(id) ? ownId : id, likelyId };
    }
    return {
      refusal,
      id: ownId,
      failure: buildMalformedFailure(request, refusal, { ...toSignal("FAILURE"), id: ownId }),
    };
  }

  if (stated === null) {
    if (hasBooted) return { refusal: onlyBooted, id };
    if (!standsForSuccess(request, body)) return { refusal: refuseMissingStatus(request, body), id };
    findings.note("status_defaulted", "The signal has no status, which stands for SUCCESS.");
  }
  if (stated === "PROGRESS") return { signal: toSignal(stated) };
  const refusal = findDataDamage(fields.data, findings);
  if (refusal !== undefined) return { refusal, id };
  return { signal: toSignal("SUCCESS", request.userAgent?.startsWith("Wget/")) };
}

/** The promise never rejects, whatever the bytes. Time and memory are linear in their number. */
export async function readSignal(request: SignalRequest): Promise<Reading> {
  const reading = await readWithoutLine(request);
  return "refusal" in reading ? { ...reading, ...addLine(reading.refusal, request) } : reading;
}

/** Reads a request whose HTTP is too broken to tell what its body is. It is refused whatever it says. */
export async function readBrokenRequest(request: SignalRequest & { fault: Refusal }): Promise<Reading> {
  const reading = await readSignal(request);
  if ("refusal" in reading) return reading;
  // With a fault, nothing but a failure is read as a signal.
  const { signal } = reading;
  return { refusal: request.fault, id: signal.id, failure: buildMalformedFailure(request, request.fault, signal) };
}
