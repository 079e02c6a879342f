// What to say when a request fails: one line, with the cause and the fix.
import type { ApiError, ConnectionError, WaitcondError } from "../../client/index.js";
import type { Target } from "./target.js";

export function explainProblem({ problem }: ApiError, { url, keySource }: Target): string {
  const { code, detail, hint, request_id } = problem;
  if (code === "unauthorized") return `${url} does not accept the API key from ${keySource}.`;
  if (code === "not_found" && hint.includes("openapi.json")) return `${detail} Check the path in ${url}.`;
  if (code === "internal_error") return `${detail} Look for ${request_id} in the server's log.`;
  // That hint is for people who write their own requests.
  return hint.includes("openapi.json") ? detail : `${detail} ${hint}`;
}

const NOT_RUNNING = "Check that the server is running.";
const CAUSES: Record<string, [what: string, fix: string]> = {
  ECONNREFUSED: ["connection refused", NOT_RUNNING],
  ECONNRESET: ["the connection was closed", "Check that the server is running, and whether it needs https://."],
  ENOENT: ["no such socket", NOT_RUNNING],
  EACCES: ["permission denied", "Check the socket's owner and mode."],
  ENOTFOUND: ["no such host", "Check WAITCOND_URL."],
  EPROTO: ["the answer was not TLS", "Try http://."],
};

function causeOf(error: WaitcondError): [what: string, fix: string] {
  const { code = "" } = (error.cause ?? {}) as { code?: string };
  const fix = /CERT|VERIFY/.test(code) ? "NODE_EXTRA_CA_CERTS can name a private CA." : "Check WAITCOND_URL.";
  return CAUSES[code] ?? [error.message.replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase()), fix];
}

export function explainSilence(error: ConnectionError, { url }: Target): string {
  const [what, fix] = causeOf(error);
  return `Cannot reach waitcond at ${url}: ${what}. ${error.status !== null && error.transient ? NOT_RUNNING : fix}`;
}

/** For a command that goes on trying. */
export function describeOutage(error: WaitcondError): string {
  return `The server is unavailable (${causeOf(error)[0].replace(/\.$/, "")}). Trying again.`;
}
