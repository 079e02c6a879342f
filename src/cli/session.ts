// A command's line to the server, and what to say when it fails.
import { ApiError, Client, ConnectionError, type WaitcondError } from "../client/index.js";
import { CommandError } from "./failure.js";
import { parseJson } from "./json.js";
import { findTarget, UNIX, variable, type Target, type TargetFlags } from "./target.js";
import { nodeTransport } from "./transport.js";

export interface Session {
  client: Client;
  url: string;
  /** The project that was asked for, in place of the key's own. */
  project?: string;
  /** The server's time, by which deadlines pass whatever this machine's clock says. */
  nowMs: () => number;
}

export type SessionFlags = TargetFlags & { project?: string };

/** The Date header has whole seconds, so a smaller difference says nothing. */
const LEAST_SKEW_MS = 2000;

export async function withSession(flags: SessionFlags, work: (session: Session) => Promise<void>): Promise<void> {
  const target = await findTarget(flags);
  const socketPath = target.url.startsWith(UNIX) ? target.url.slice(UNIX.length) : undefined;
  const project = flags.project ?? variable("WAITCOND_PROJECT");
  let skewMs = 0;
  const onDate = (ms: number) => (skewMs = Math.abs(ms - Date.now()) > LEAST_SKEW_MS ? ms - Date.now() : 0);
  const client = new Client({
    url: socketPath === undefined ? target.url : "http://localhost",
    apiKey: target.key,
    project,
    transport: nodeTransport({ socketPath, onDate }),
    parseJson,
  });
  try {
    await work({ client, url: target.url, project, nowMs: () => Date.now() + skewMs });
  } catch (cause) {
    if (cause instanceof ApiError) throw new CommandError(explainRefusal(cause, target), { cause });
    if (cause instanceof ConnectionError) throw new CommandError(explainSilence(cause, target), { cause });
    // The client's word for a name or id that no URL can hold.
    if (cause instanceof RangeError) throw new CommandError(cause.message, { cause });
    throw cause;
  }
}

function explainRefusal({ problem }: ApiError, { url, keySource }: Target): string {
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

function explainSilence(error: ConnectionError, { url }: Target): string {
  const [what, fix] = causeOf(error);
  return `Cannot reach waitcond at ${url}: ${what}. ${error.status !== null && error.transient ? NOT_RUNNING : fix}`;
}

/** For a command that goes on trying. */
export function describeOutage(error: WaitcondError): string {
  return `The server is unavailable (${causeOf(error)[0].replace(/\.$/, "")}). Trying again.`;
}
