// The Express app, which serves everything but the signal URLs: the API, the dashboard, health checks and probes.
import { fileURLToPath } from "node:url";
import express, { Router, type ErrorRequestHandler, type Express, type Response } from "express";
import helmet from "helmet";
import { buildOpenApiDocument } from "../api/openapi.js";
import { problem, ProblemError, type Problem } from "../problems/problem.js";
import { logFault } from "../service/telemetry/log.js";
import type { Service } from "../service/service.js";
import { buildFailure, send, buildSuccess } from "./answer.js";
import { createApiRouter, getRequestId, refuseOtherMethods } from "./api-route.js";
import { refuseMisdirected } from "./misdirected.js";
import { answerProbes } from "./probe-route.js";
import type { Site } from "./site.js";

const locateBuilt = (path: string) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const sendJson = (response: Response, value: object) => send(response, buildSuccess(value, getRequestId(response)));

const OPERATOR_SIGNALS = /\/v1\/handles\/[^/]+\/signals/;

const NONE = ["'none'"];
const SELF = ["'self'"];
const DENY_ALL = { defaultSrc: NONE, baseUri: NONE, formAction: NONE, frameAncestors: NONE };

const securityHeaders = helmet({
  contentSecurityPolicy: {
    useDefaults: false,
    directives: { ...DENY_ALL, scriptSrc: SELF, styleSrc: SELF, connectSrc: SELF, imgSrc: [...SELF, "data:"] },
  },
  // It would bind every other service under the same host name.
  strictTransportSecurity: false,
});

/** Serves what machines and load balancers need, on every listener. */
function createPublicRouter(service: Service): Router {
  const pagePolicy = helmet.contentSecurityPolicy({
    useDefaults: false,
    directives: { ...DENY_ALL, styleSrc: ["'unsafe-inline'"] },
  });
  return Router({ caseSensitive: true })
    .get("/healthz", (_, response) => sendJson(response, { status: "ok" }))
    .get("/readyz", async (_, response) => {
      await service.checkReady();
      sendJson(response, { status: "ok" });
    })
    .get("/docs/refusals", pagePolicy, (_, response) =>
      response.sendFile("refusals.html", { root: locateBuilt("docs") }),
    )
    .all(["/healthz", "/readyz", "/docs/refusals"], refuseOtherMethods(["GET"]));
}

function createOperatorRouter(site: Site, version: string): Router {
  let document: object | undefined;
  return Router({ caseSensitive: true })
    .get("/openapi.json", (_, response) =>
      sendJson(response, (document ??= buildOpenApiDocument(version, site.publicUrl))),
    )
    .all("/openapi.json", refuseOtherMethods(["GET"]))
    .use(express.static(locateBuilt("dashboard")));
}

/** Express throws errors with a status of their own, whose messages can quote the request. */
function toProblem(error: unknown): Problem | undefined {
  if (error instanceof ProblemError) return error.problem;
  const { status = 500 } = error as { status?: number };
  if (status >= 500) return undefined;
  return problem(
    "invalid_request",
    error instanceof URIError ? "The URL has a broken %-escape." : "The request cannot be read: check its headers.",
  );
}

function renderError({ log }: Service, site: Site): ErrorRequestHandler {
  // eslint-disable-next-line @typescript-eslint/no-unused-vars -- Express knows an error handler by its four parameters
  return (error, _, response, _next) => {
    const requestId = getRequestId(response);
    const known = toProblem(error);
    if (known === undefined) logFault(log, error, { request_id: requestId });
    if (response.headersSent) {
      response.destroy();
      return;
    }
    // A file that could not be sent has left its headers.
    for (const name of ["ETag", "Last-Modified", "Content-Range", "Accept-Ranges"]) response.removeHeader(name);
    send(
      response,
      buildFailure(known ?? problem("internal_error", "The request was not carried out."), site.publicUrl, requestId),
    );
  };
}

export function createApp(service: Service, site: Site, options: { signalsOnly: boolean; version: string }): Express {
  // The API comes ahead of the pages' middleware, whose headers each long poll would otherwise keep in memory.
  const pages = [securityHeaders, createPublicRouter(service)];
  const routers = options.signalsOnly
    ? pages
    : [createApiRouter(service), ...pages, createOperatorRouter(site, options.version)];
  const app = express().enable("case sensitive routing");
  const misdirected = refuseMisdirected(service, site);
  app.post(OPERATOR_SIGNALS, misdirected).put(OPERATOR_SIGNALS, misdirected);
  app.use(routers);
  if (site.prefix !== "") app.use(site.prefix, routers);
  app.use(answerProbes(service, site), misdirected, () => {
    const hint = options.signalsOnly ? { hint: "This address takes signals alone. The API has another." } : {};
    throw new ProblemError(problem("not_found", "No route has this path.", hint));
  });
  return app.use(renderError(service, site));
}
