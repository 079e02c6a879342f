// Decides what a signal with no status means. It is a success in Heat's own two forms alone: anything else is how a
// failure looks once its body is lost or a shell has cut its URL.
import { problem } from "../problems/problem.js";
import type { Body } from "./body.js";
import { findClient } from "./client.js";
import { findFieldName } from "./fields.js";
import { advise, buildFault, type Advice, type Fault } from "./hints.js";
import type { SignalRequest } from "./signal.js";

/** A proxy may add a length to bare `curl -X POST`, but only an option that sends a body makes curl add a type. */
function isBareCurl(request: SignalRequest): boolean {
  const { method, body, announcesBody, expectsContinue, contentType } = request;
  if (method !== "POST" || body.length > 0 || findClient(request.userAgent) !== "curl") return false;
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

function adviseOnQuery({ query, announcesQuery }: SignalRequest): Advice {
  const advice =
    announcesQuery && query === ""
      ? "Nothing follows the URL's question mark, as when a variable is not set."
      : "Put quotes around a URL or form that holds an &.";
  return advise(advice, "query");
}

/** Node's own http module sends no User-Agent. */
const JAVASCRIPT = /^(?:$|node|undici|axios|got|deno|bun|mozilla)/i;

/** Says how each client loses a body. */
function adviseOnEmptyBody(request: SignalRequest): Advice {
  if (request.isOperator) {
    return {
      hint: `An operator's signal needs a status too, as in: openstack stack resource signal --data '{"status":"SUCCESS"}' STACK HANDLE`,
    };
  }
  if (hasQuery(request)) return adviseOnQuery(request);
  switch (findClient(request.userAgent)) {
    case "curl":
      return advise("curl sends nothing for an empty variable or a missing @file.", "exitCode");
    case "wget":
      return advise("Check that the variable or the file is not empty.", "exitCode");
    case "powershell":
      return advise("PowerShell sends nothing for a [pscustomobject] or $null. Give -Body a hashtable.", "form");
    case "other":
      if (!request.body.includes("{"))
        return advise("Send a status, with a Content-Length: a proxy drops a body that has none.", "form");
      return JAVASCRIPT.test(request.userAgent ?? "")
        ? advise("JSON.stringify gives {} for an Error or a Map. Write the status out.", "json")
        : advise("The encoder found no field in what it was given. Write the status out.", "json");
  }
}

export function refuseMissingStatus(request: SignalRequest, { form, fields }: Body): Fault {
  if (form === "nothing" || (form === "json" && fields.length === 0)) {
    const detail =
      "The signal has no status and its body is empty, which is how a failure looks once its body is lost.";
    return buildFault("invalid_status", detail, adviseOnEmptyBody(request), { cause: "empty_body" });
  }
  const missing = "The signal has no status and no exit_code.";
  if (form === "json" && !hasQuery(request)) {
    return buildFault("invalid_status", missing, advise("A signal with a log needs a status.", "log"));
  }
  return buildFault(
    "invalid_status",
    `${missing} If one was written, an unquoted & may have ended the command before it.`,
    adviseOnQuery(request),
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
