// A command's line to the server.
import { ApiError, Client, ConnectionError } from "../../client/index.js";
import { parseJson } from "../../text/exact-json.js";
import { CommandError } from "../failure.js";
import { explainProblem, explainSilence } from "./explain.js";
import { findTarget, UNIX, variable, type TargetFlags } from "./target.js";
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
    if (cause instanceof ApiError) throw new CommandError(explainProblem(cause, target), { cause });
    if (cause instanceof ConnectionError) throw new CommandError(explainSilence(cause, target), { cause });
    // The client's word for a name or id that no URL can hold.
    if (cause instanceof RangeError) throw new CommandError(cause.message, { cause });
    throw cause;
  }
}
