// Node's HTTP server, set up so that it never answers a request by itself: every refusal must be told and logged.
import { createServer, type IncomingMessage, type RequestListener, type Server, type ServerResponse } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { Socket } from "node:net";
import type { Service } from "../service/service.js";
import { dissect, refusalFor, refuseBroken, strayBytes, type ClientError } from "./broken-http.js";
import { SignalBody } from "./signal-body.js";
import { SignalRoute } from "./signal-route.js";
import type { Site } from "./site.js";

const options = {
  headersTimeout: 20_000,
  requestTimeout: 60_000,
  connectionsCheckingInterval: 2000,
  // Above the 60 s for which proxies keep a connection, so that it is never closed under their next request.
  keepAliveTimeout: 75_000,
  requireHostHeader: false,
};

export function createListener(tls: { cert: Buffer; key: Buffer } | undefined): Server {
  const server = tls === undefined ? createServer(options) : createTlsServer({ ...options, ...tls });
  // A sender such as `printf | nc` closes its side at once, and still wants its answer.
  return Object.assign(server, { httpAllowHalfOpen: true });
}

/** Serves the signal URLs, and hands all other requests to `app`. */
export function serve(server: Server, service: Service, site: Site, app: RequestListener): void {
  const route = new SignalRoute(service, site);
  const unanswered = new WeakMap<Socket, { response: ServerResponse; body?: SignalBody }>();
  const broken = new WeakSet<Socket>();

  function onRequest(request: IncomingMessage, response: ServerResponse): void {
    const { socket } = request;
    const url = site.signalUrl(request.url ?? "");
    const body = url && new SignalBody(request, service.intake);
    unanswered.set(socket, { response, body });
    response.on("finish", () => unanswered.get(socket)?.response === response && unanswered.delete(socket));
    if (url && body) void route.serve(request, response, url, body);
    else app(request, response);
  }

  function onClientError(error: ClientError, socket: Socket): void {
    // The parser fails anew on each later packet.
    if (broken.has(socket)) return;
    broken.add(socket);
    const { response, body } = unanswered.get(socket) ?? {};
    if (response !== undefined && body !== undefined && !response.headersSent) {
      if (!response.req.complete) body.interrupt(refusalFor(error));
      // Without a packet, the sender has merely left without its answer.
      else if (error.rawPacket !== undefined)
        body.interrupt(strayBytes, dissect(error.rawPacket).body ?? error.rawPacket);
    } else if (
      response === undefined &&
      (error.rawPacket?.length || (error.code === "ERR_HTTP_REQUEST_TIMEOUT" && socket.bytesRead))
    ) {
      void refuseBroken(service, site, socket, error);
    } else {
      socket.destroy();
    }
  }

  server.on("request", onRequest).on("checkExpectation", onRequest);
  server.on("clientError", onClientError);
}
