// The URLs of a probe, which tell `waitcond doctor` what came through the proxies. A request is read as a signal would
// be, but nothing of it is stored, counted or logged.
import { createHash } from "node:crypto";
import type { Request, RequestHandler, Response } from "express";
import type { ProbeEcho } from "../api/responses.js";
import { buildProbeToken, findProbeId } from "../auth/probes.js";
import { problem, ProblemError } from "../problems/problem.js";
import { MIB, RequestMemory } from "../service/limits/request-memory.js";
import type { Service } from "../service/service.js";
import { holdIdle } from "../service/waiting/idle-holds.js";
import { readSignal } from "../signals/read.js";
import { buildHeaders, buildSuccess, send, TEXT_TYPE, type Answer } from "./answer.js";
import { getRequestId } from "./api-route.js";
import { listTokens, readUserAgent, toSignalRequest } from "./headers.js";
import { SignalBody } from "./signal-body.js";
import type { Site } from "./site.js";

const LONGEST_HOLD_SECONDS = 43_200;
/** A probe's URL is no secret, so its bodies must take no memory from signals. */
const BODIES_LIMIT_BYTES = 8 * MIB;
/** None is a 5xx, for which a proxy may take the node out of service. */
const REFUSALS = ["invalid_json", "token_invalid", "handle_not_found"] as const;

const unknownProbe = problem("handle_not_found", "This probe is another server's, or has expired.", {
  cause: "unknown_probe",
  hint: "Run waitcond doctor again for a new one.",
});

function describePeer(site: Site, { socket }: Request): ProbeEcho["peer"] {
  const address = site.findSource(socket);
  // No connection comes from this address, so only a proxy that is believed can make it the source.
  return { address, port: socket.remotePort ?? null, is_trusted: site.findSource(socket, "0.0.0.0") !== address };
}

async function buildEcho(site: Site, request: Request, id: string, body: Buffer): Promise<ProbeEcho> {
  const { method, path, headers, originalUrl, socket } = request;
  const url = site.parseSignalUrl(originalUrl);
  const sent = url && toSignalRequest(method, url, headers, body);
  const reading = sent && (await readSignal(sent));
  return {
    probe: id,
    method,
    path,
    query: url?.query ?? "",
    is_signal_url: url?.handleId === id,
    has_token: listTokens({ token: url?.token }, headers).includes(buildProbeToken(id)),
    body_bytes: body.length,
    body_sha256: createHash("sha256").update(body).digest("hex"),
    read_as: reading === undefined ? "not_found" : "signal" in reading ? reading.signal.status : reading.refusal.code,
    user_agent: readUserAgent(headers),
    source: site.findSource(socket, headers["x-forwarded-for"]),
    peer: describePeer(site, request),
    forwarded_for: headers["x-forwarded-for"]?.toString() ?? null,
  };
}

/** Answers the line that is run on a machine, which looks for these first words. */
function buildSentence({ is_signal_url, source }: ProbeEcho, requestId: string): Answer {
  if (!is_signal_url) throw new ProblemError(problem("not_found", "A proxy has changed the path."));
  const body = `OK: reached the right waitcond server, which sees this machine as ${source}\n`;
  return { status: 200, headers: buildHeaders(TEXT_TYPE, Buffer.byteLength(body), requestId), body };
}

/** The query may ask for a refusal with `refuse`, or for a wait with `timeout`. */
async function obeyQuery(service: Service, { socket }: Request, query: string): Promise<void> {
  const asked = new URLSearchParams(query);
  const code = REFUSALS.find((each) => each === asked.get("refuse"));
  if (code !== undefined) throw new ProblemError(problem(code, "A probe asked for this refusal.", { cause: "probe" }));
  const seconds = Math.min(Math.max(Number(asked.get("timeout")) || 0, 0), LONGEST_HOLD_SECONDS);
  await holdIdle(seconds, () => service.stopping || socket.readableEnded || socket.destroyed);
}

/** Passes on every request whose path names no probe. */
export function answerProbes(service: Service, site: Site): RequestHandler {
  const bodies = new RequestMemory(BODIES_LIMIT_BYTES);

  async function read(request: Request, response: Response, id: string): Promise<ProbeEcho> {
    const isKnown = await service.client.query("hasProbe", { id });
    const body = new SignalBody(request, bodies.reserve());
    try {
      const bytes = await body.read(isKnown);
      if (!body.isWhole) response.setHeader("Connection", "close");
      const fault = isKnown ? body.fault : unknownProbe;
      if (fault !== undefined) throw new ProblemError(fault);
      return await buildEcho(site, request, id, bytes);
    } finally {
      body.reservation.release();
    }
  }

  return async (request, response, next) => {
    const id = findProbeId(request.path);
    if (id === undefined) {
      next();
      return;
    }
    const echo = await read(request, response, id);
    await obeyQuery(service, request, echo.query);
    if (service.stopping) response.setHeader("Connection", "close");
    const build = request.headers.accept === "application/json" ? buildSuccess : buildSentence;
    send(response, build(echo, getRequestId(response)));
  };
}
