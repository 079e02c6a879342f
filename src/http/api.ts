// The routes under /v1. Each request is authorized, parsed, given to its one operation, and rendered.
import { randomUUID } from "node:crypto";
import { Router, type Request, type Response } from "express";
import { parseJsonBody, parse } from "../api/parse.js";
import { noFields, pathParameters, routes, type OperationId, type Route } from "../api/routes.js";
import { invalid, problem, ProblemError } from "../problems/problem.js";
import { projectOf } from "../service/access.js";
import { recordSafely } from "../service/log.js";
import { operations } from "../service/operations/index.js";
import type { Call } from "../service/operations/operation.js";
import type { Service } from "../service/service.js";
import { BODY_LIMIT_BYTES } from "../signals/signal.js";
import { toJson } from "../text/raw-json.js";
import { JSON_TYPE, send, success, type Answer } from "./answer.js";
import { readBody } from "./api-body.js";
import { bearerToken } from "./headers.js";

/** Room for 10,000 long ids. */
const SETTINGS_LIMIT_BYTES = 8 * 1024 * 1024;
/** A key may have been deleted while its request was waiting. */
const AUTHORIZED_FOR_MS = 1000;

export const requestIdOf = (response: Response) => (response.locals.requestId ??= randomUUID()) as string;

/** On a route that takes no body, a field is refused like any other that is unknown. */
async function bodyOf({ method, body = noFields }: Route, request: Request): Promise<unknown> {
  if (method === "get") return undefined;
  if (typeof body === "string") return readBody(request, BODY_LIMIT_BYTES);
  return parse(
    body,
    parseJsonBody(await readBody(request, SETTINGS_LIMIT_BYTES), request.get("content-type")),
    "field",
  );
}

/** Clients fold `…/signals/..` and `…/tokens/..` into the handle's own path with a slash at its end. */
function refuseTrailingSlash(): never {
  throw invalid(
    "The path ends in a slash, so a name or an id may be missing from it.",
    "Leave the slash out. Write the ids . and .. as .%20 and ..%20, which no client folds away.",
  );
}

/** The listener keeps half-closed connections, so a caller who has left shows first as the end of its socket. */
function leaving({ socket }: Request, response: Response): AbortSignal {
  const left = new AbortController();
  const leave = () => left.abort("left");
  if (socket.readableEnded || socket.destroyed) leave();
  socket.once("end", leave);
  response.once("close", () => {
    socket.off("end", leave);
    leave();
  });
  return left.signal;
}

function render(answer: unknown, requestId: string): Answer {
  if (typeof answer === "string") return success("text/plain; charset=utf-8", answer, requestId);
  if (Buffer.isBuffer(answer)) return success("application/gzip", answer, requestId);
  return success(JSON_TYPE, toJson(answer), requestId);
}

function handler(service: Service, operationId: OperationId) {
  const route: Route = routes[operationId];
  // The table and the operations' type hold that the parsed query and body are this operation's.
  const operate = operations[operationId] as (call: Call) => Promise<unknown>;
  return async (request: Request, response: Response) => {
    const authorize = () => service.access.authorize(bearerToken(request.headers.authorization), route.role);
    const caller = await authorize();
    const authorizedMs = performance.now();
    const { name, id } = parse(pathParameters, request.params, "parameter");
    const query = parse(route.query, request.query, "query parameter");
    const named = { project: projectOf(caller, query.project as string | undefined), name };
    const body = await bodyOf(route, request);
    const requestId = requestIdOf(response);
    let left: AbortSignal | undefined;
    const header = (field: string) => request.get(field);
    const answer = await operate({
      service,
      caller,
      named,
      id,
      query,
      body,
      requestId,
      header,
      leaving: () => (left ??= leaving(request, response)),
    }).finally(() => route.method === "get" && performance.now() - authorizedMs > AUTHORIZED_FOR_MS && authorize());
    if (route.method !== "get") {
      const about = name || (answer as { name?: string }).name;
      recordSafely(service.log, () =>
        service.log.info({
          event: "api_call",
          operation: operationId,
          name: about,
          project: named.project,
          key: caller.name,
          request_id: requestId,
        }),
      );
    }
    send(response, render(answer, requestId));
  };
}

export function apiRouter(service: Service): Router {
  const router = Router({ caseSensitive: true });
  router
    .route(/^\/v1\/.*\/$/)
    .put(refuseTrailingSlash)
    .delete(refuseTrailingSlash);
  const methodsByPath = new Map<string, string[]>();
  for (const operationId of Object.keys(routes) as OperationId[]) {
    const { method } = routes[operationId];
    const path = routes[operationId].path.replace(/\{(\w+)\}/g, ":$1");
    router[method](path, handler(service, operationId));
    methodsByPath.set(path, [...(methodsByPath.get(path) ?? []), method.toUpperCase()]);
  }
  for (const [path, methods] of methodsByPath) {
    router.all(path, ({ method }, response) => {
      response.setHeader("Allow", methods.join(", "));
      const more = { title: "The route does not take this method", hint: `Use ${methods.join(" or ")}.` };
      throw new ProblemError(problem("method_not_allowed", `This route does not take ${method}.`, more));
    });
  }
  return router;
}
