// Connects a command to the server, and turns a failed request into the command's error.
import type { IncomingMessage } from "node:http";
import { ApiError, Client, ConnectionError, OlderServerError, type Transport } from "../../client/index.js";
import { parseJson } from "../../text/json.js";
import { CommandError } from "../errors.js";
import { suggestInProject } from "../suggest.js";
import { explainApiError, explainConnectionError } from "./failures.js";
import { findTarget, readVariable, UNIX, type TargetFlags } from "./target.js";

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

/** The server's time, as the Date headers of its answers tell it. */
class ServerClock {
  #aheadMs = 0;

  readonly nowMs = () => Date.now() + this.#aheadMs;

  /** The server read its clock between `askedMs` and now, so only a time outside that span shows a difference. */
  adjust(serverMs: number, askedMs: number): void {
    if (serverMs < askedMs - LEAST_SKEW_MS || serverMs > this.nowMs() + LEAST_SKEW_MS)
      this.#aheadMs = serverMs - Date.now();
  }
}

export async function withSession(flags: SessionFlags, work: (session: Session) => Promise<void>): Promise<void> {
  const target = await findTarget(flags);
  const socketPath = target.url.startsWith(UNIX) ? target.url.slice(UNIX.length) : undefined;
  const project = flags.project ?? readVariable("WAITCOND_PROJECT");
  suggestInProject(project);
  const clock = new ServerClock();
  const client = new Client({
    url: socketPath === undefined ? target.url : "http://localhost",
    apiKey: target.key,
    project,
    transport: createNodeTransport(socketPath, clock),
    parseJson,
  });
  try {
    await work({ client, url: target.url, project, nowMs: clock.nowMs });
  } catch (cause) {
    if (cause instanceof ApiError) throw new CommandError(explainApiError(cause, target), { cause });
    if (cause instanceof ConnectionError) throw new CommandError(explainConnectionError(cause, target), { cause });
    if (cause instanceof OlderServerError) throw new CommandError(cause.message, { cause });
    // The client throws this for a name or id that no URL can hold.
    if (cause instanceof RangeError) throw new CommandError(cause.message, { cause });
    throw cause;
  }
}

/** Sends requests through node:http, since loading fetch would double the time that a command takes to start. */
function createNodeTransport(socketPath: string | undefined, clock: ServerClock): Transport {
  return async (url, { method, headers, body, signal }) => {
    // Unlike an import, this leaves the module's lazy parts unloaded.
    const { request } = process.getBuiltinModule(url.startsWith("https:") ? "node:https" : "node:http");
    const askedMs = clock.nowMs();
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(url, { method, headers, signal, socketPath }, resolve).on("error", reject).end(body);
    });
    if (response.headers.date !== undefined) clock.adjust(Date.parse(response.headers.date), askedMs);
    return {
      status: response.statusCode ?? 0,
      headers: { get: (name) => response.headersDistinct[name]?.[0] ?? null },
      text: async () => (await response.setEncoding("utf8").toArray()).join(""),
    };
  };
}
