// Decides what a signal with no status means. It is a success in Heat's own two forms alone: anything else is how a
// failure looks once its body is lost or a shell has cut its URL.
import { problem, type Refusal } from "../problems/problem.js";
import type { Body } from "./body.js";
import { findFieldName } from "./fields.js";
import { hint } from "./hints.js";
import type { SignalRequest } from "./signal.js";

const isCurl = ({ userAgent = "" }: SignalRequest) => userAgent.startsWith("curl/");

/** A proxy may add a length to bare `curl -X POST`, but only an option that sends a body makes curl add a type. */
function isBareCurl(request: SignalRequest): boolean {
  const { method, body, announcesBody, expectsContinue, contentType } = request;
  if (method !== "POST" || body.length > 0 || !isCurl(request)) return false;
  return !announcesBody || (contentType === undefined && !expectsContinue);
}

function isHeatJson({ form, fields }: Body): boolean {
  return form === "json" && fields.length > 0 && fields.every(({ name }) => findFieldName(name) !== "log");
}

const hasQuery = ({ query, announcesQuery = false }: SignalRequest) => announcesQuery || query !== "";

/** Tells whether a request with no status, and no other fault, is one of Heat's two forms. */
export function standsForSuccess(request: SignalRequest, body: Body): boolean {
  return !hasQuery(request) && (isBareCurl(request) || isHeatJson(body));
}

function buildQueryHint({ query, announcesQuery }: SignalRequest): string {
  const advice =
    announcesQuery && query === ""
      ? "Nothing follows the URL's question mark, as when a variable is not set."
      : "Put quotes around a URL or form that holds an &.";
  return hint(advice, "query");
}

/** Says how each client loses a body. */
function buildEmptyBodyHint(request: SignalRequest): string {
  const { userAgent = "", contentType = "", body } = request;
  if (request.isOperator) {
    return `An operator's signal needs a status too, as in: openstack stack resource signal --data '{"status":"SUCCESS"}' STACK HANDLE`;
  }
  if (hasQuery(request)) return buildQueryHint(request);
  if (isCurl(request)) {
    const lost = "curl sends nothing for an empty variable or a missing @file.";
    const mayBeBare = body.length === 0 && contentType === "application/json";
    const stored =
      " A bare curl_cli from release 0.1.0 looks the same behind a proxy that adds a length: read it anew.";
    return hint(mayBeBare ? lost + stored : lost, "exitCode");
  }
  if (userAgent.includes("PowerShell")) {
    return hint("PowerShell sends nothing for a [pscustomobject] or $null. Give -Body a hashtable.", "powershell");
  }
  if (userAgent.startsWith("Wget")) return hint("Check that the variable or the file is not empty.", "wget");
  if (body.includes("{")) return hint("JSON.stringify gives {} for an Error or a Map. Write the status out.", "json");
  return hint("Send a status, with a Content-Length: a proxy drops a body that has none.", "form");
}

export function refuseMissingStatus(request: SignalRequest, { form, fields }: Body): Refusal {
  if (form === "nothing" || (form === "json" && fields.length === 0)) {
    const detail =
      "The signal has no status and its body is empty, which is how a failure looks once its body is lost.";
    return problem("invalid_status", detail, { cause: "empty_body", hint: buildEmptyBodyHint(request) });
  }
  const missing = "The signal has no status and no exit_code.";
  if (form === "json" && !hasQuery(request)) {
    return problem("invalid_status", missing, { hint: hint("A signal with a log needs a status.", "log") });
  }
  return problem(
    "invalid_status",
    `${missing} If one was written, an unquoted & may have ended the command before it.`,
    { hint: buildQueryHint(request) },
  );
}

export const onlyBooted = problem(
  "invalid_status",
  "This says only that the machine booted. cloud-init sends it after a failed script or a crashed stage too.",
  {
    cause: "only_booted",
    hint: "Wrap the userdata with waitcond userdata, which reports the script's result. If a boot is all that you wait for, add accept=boot to the URL's query.",
  },
);
