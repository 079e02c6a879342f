// Node's HTTP server, set up so that it never answers a request by itself: every refusal must be told and logged.
import { randomUUID } from "node:crypto";
import { createServer, type IncomingMessage, type RequestListener, type Server, type ServerResponse } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { Socket } from "node:net";
import { isProbeId } from "../auth/probes.js";
import { problem } from "../problems/problem.js";
import { Pacer } from "../service/limits/pacer.js";
import type { Service } from "../service/service.js";
import { buildFailure, send } from "./answer.js";
import {
  extractBody,
  BrokenRequest,
  hangUp,
  explainClientError,
  refuseBroken,
  strayBytes,
  type ClientError,
} from "./broken-http.js";
import { CallRoute } from "./call-route.js";
import type { Connections } from "./connections.js";
import { RequestHeads } from "./request-heads.js";
import { SignalBody } from "./signal-body.js";
import { SignalRoute } from "./signal-route.js";
import { isCallUrl, toOriginForm, type Site } from "./site.js";

const SERVER_OPTIONS = {
  headersTimeout: 20_000,
  requestTimeout: 60_000,
  connectionsCheckingInterval: 2000,
  // Above the 60 s for which proxies keep a connection, so that it is never closed under their next request.
  keepAliveTimeout: 75_000,
  requireHostHeader: false,
};

/** An answer of which the caller takes nothing for this long is cut off. */
const STALLED_LIMIT_MS = 60_000;
/** Requests on one connection that have no answer yet. Node sets no bound, and one packet can hold thousands. */
const PIPELINED_LIMIT = 32;

/** A flood without a good token is answered one request to a turn, and none waits longer than this. */
const FLOOD_WAIT_LIMIT_MS = 1000;

const pipelined = problem(
  "bad_http",
  `Over ${PIPELINED_LIMIT} requests on one connection were waiting, so it was cut.`,
  {
    cause: "pipelined",
  },
);

const tooManyRequests = problem("too_many_waiters", "The connections that are left are kept for signals.");

const badTarget = problem("bad_http", "The request line has neither a path nor a valid http URL.", { cause: "syntax" });

const HEALTH_CHECK = /^(?![^?]*\/v1\/)[^?]*\/(?:healthz|readyz)(?:\?|$)/;

/** A connection's last request, and how many of its requests have no answer yet. */
interface Unanswered {
  readonly response: ServerResponse;
  readonly body: SignalBody | undefined;
  count: number;
}

export function createListener(tls: { cert: Buffer; key: Buffer } | undefined): Server {
  const server =
    tls === undefined
      ? createServer(SERVER_OPTIONS)
      : createTlsServer({
          ...SERVER_OPTIONS,
          ...tls,
          allowHalfOpen: true,
          handshakeTimeout: SERVER_OPTIONS.headersTimeout,
        });
  return Object.assign(server, {
    // A sender such as `printf | nc` closes its side at once, and still wants its answer.
    httpAllowHalfOpen: true,
    // Node would drop those past a number without a word. Their size is bounded.
    maxHeadersCount: 0,
    timeout: STALLED_LIMIT_MS,
  });
}

interface Parts {
  readonly service: Service;
  readonly site: Site;
  readonly connections: Connections;
  readonly app: RequestListener;
}

/** Serves the signal URLs, and hands all other requests to `app`. */
export function serve(server: Server, { service, site, connections, app }: Parts): void {
  const floods = new Pacer(FLOOD_WAIT_LIMIT_MS);
  const signals = new SignalRoute(service, site, floods);
  const calls = new CallRoute(service, site, floods);
  const unanswered = new WeakMap<Socket, Unanswered>();
  const broken = new WeakMap<Socket, BrokenRequest>();
  const heads = new RequestHeads(server);
  connections.watch(server);

  function onRequest(request: IncomingMessage, response: ServerResponse): void {
    const { socket } = request;
    heads.noteParsed(request);
    const named = site.parseSignalUrl(request.url ?? "");
    // A probe waits for its turn like any other request, and never delays a signal.
    const url = named && isProbeId(named.handleId) ? undefined : named;
    const count = 1 + (unanswered.get(socket)?.count ?? 0);
    if (count > PIPELINED_LIMIT) {
      dropPipelined(socket, url?.handleId ?? null);
      return;
    }
    const body = url && new SignalBody(request, service.memory.signalBodies.reserve());
    connections.noteBusy(socket);
    unanswered.set(socket, { response, body, count });
    response.on("finish", () => {
      const left = unanswered.get(socket);
      if (left === undefined || --left.count > 0) return;
      unanswered.delete(socket);
      connections.noteIdle(socket);
    });
    if (url) service.overload.noteRequest(isCallUrl(url));
    if (url && body)
      void (isCallUrl(url) ? calls.serve(request, response, url, body) : signals.serve(request, response, url, body));
    else if (response.socket !== null) void serveOther(request, response);
    // These answers can be large, so each is made only when the one before it has been taken.
    else response.once("socket", () => void serveOther(request, response));
  }

  /** Whatever is not a signal or a health check waits for its turn, and may use only its share of the connections. */
  async function serveOther(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!HEALTH_CHECK.test(request.url ?? "")) {
      const release = connections.admitApiRequest();
      if (release === undefined) {
        send(response.setHeader("Connection", "close"), buildFailure(tooManyRequests, site.publicUrl, randomUUID()));
        return;
      }
      response.on("close", release);
      await service.pacer.wait();
    }
    // Express would answer a URL that it cannot parse with a page of its own, and Node would print that URL.
    request.url = toOriginForm(request.url ?? "");
    if (request.url === undefined) send(response, buildFailure(badTarget, site.publicUrl, randomUUID()));
    else app(request, response);
  }

  /** A refusal could only stand in line behind the answers that are not being taken, so it goes to the log alone. */
  function dropPipelined(socket: Socket, handleId: string | null): void {
    if (socket.destroyed) return;
    service.signals.turnAway({ handleId, source: site.findSource(socket), requestId: randomUUID() }, pipelined);
    socket.destroy();
  }

  /** Node hands over the bare connection, without its own guard against errors. */
  function onConnect({ url = "" }: IncomingMessage, socket: Socket): void {
    socket.on("error", () => undefined).resume();
    const mistake = { reason: "CONNECT is for proxies", rawPacket: Buffer.from(`CONNECT ${url}`, "latin1") };
    void refuseBroken(service, site, socket, new BrokenRequest(Object.assign(new Error(), mistake)));
  }

  /** Closes a connection that is idle, or whose caller takes no answer. One that holds a long poll stays open. */
  function onIdleTimeout(socket: Socket): void {
    if (!unanswered.has(socket) || socket.writableLength > 0) socket.destroy();
  }

  /** Node's parser has given up on a connection. What follows depends on how far its last request had come. */
  function onClientError(error: ClientError, socket: Socket): void {
    // The parser fails anew on each later packet.
    if (broken.has(socket)) {
      broken.get(socket)?.add(error.rawPacket);
      return;
    }
    const request = new BrokenRequest(error, heads.getBytes(socket));
    broken.set(socket, request);
    const { response, body } = unanswered.get(socket) ?? {};
    const endsInHead = !error.rawPacket?.length && heads.hasBegun(socket);
    const refuse = () => void refuseBroken(service, site, socket, request);
    // Its refusal must not overtake the answer to the request before it.
    if (endsInHead) response?.once("close", refuse);
    if (response !== undefined && body !== undefined && !response.headersSent) {
      // A machine's request is being served, and its route will answer with the fault.
      const unread = error.rawPacket && extractBody(error.rawPacket);
      if (!response.req.complete) body.interrupt(explainClientError(error), unread);
      // Without a packet, the sender has merely left without its answer.
      else if (unread !== undefined) body.interrupt(strayBytes, unread);
    } else if (
      response === undefined &&
      (endsInHead || error.rawPacket?.length || (error.code === "ERR_HTTP_REQUEST_TIMEOUT" && socket.bytesRead))
    ) {
      // Something was sent, but no route has seen it.
      refuse();
    } else if (response?.socket && !response.headersSent && !response.req.complete) {
      // The body of a request to the API broke off.
      hangUp(site, socket, explainClientError(error));
    } else {
      socket.destroy();
    }
  }

  server.on("request", onRequest).on("checkExpectation", onRequest);
  server.on("clientError", onClientError).on("connect", onConnect).on("timeout", onIdleTimeout);
}
