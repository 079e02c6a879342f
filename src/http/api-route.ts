// The routes under /v1. Each request is authorized, parsed, given to its one operation, and rendered.
import { randomUUID } from "node:crypto";
import { Router, type Request, type RequestHandler, type Response } from "express";
import { parseJsonBody, parse } from "../api/parse.js";
import { noFields, pathParameters, routes, type OperationId, type Route } from "../api/routes.js";
import { invalid, problem, ProblemError } from "../problems/problem.js";
import { resolveProject } from "../service/auth/api-keys.js";
import { recordSafely } from "../service/telemetry/log.js";
import { operations } from "../service/api/index.js";
import type { Call } from "../service/api/call.js";
import type { Lease } from "../service/limits/answer-memory.js";
import type { Pacer } from "../service/limits/pacer.js";
import type { Reservation } from "../service/limits/request-memory.js";
import type { Service } from "../service/service.js";
import { BODY_LIMIT_BYTES } from "../signals/signal.js";
import { sendAnswer } from "./api-answer.js";
import { readBody } from "./api-body.js";
import { watchDisconnect } from "./disconnect.js";
import { readBearerToken } from "./headers.js";

/** Room for 10,000 long ids. */
const SETTINGS_LIMIT_BYTES = 8 * 1024 * 1024;
/** A read that took longer than this has its key checked again, since the key may have been deleted meanwhile. */
const AUTHORIZED_FOR_MS = 1000;

export const getRequestId = (response: Response) => (response.locals.requestId ??= randomUUID()) as string;

/** On a route that takes no body, a field is refused like any other that is unknown. */
async function parseBody({ method, body = noFields }: Route, request: Request, reservation: Reservation, pacer: Pacer) {
  if (method === "get") return undefined;
  if (typeof body === "string") return readBody(request, BODY_LIMIT_BYTES, reservation, pacer);
  const bytes = await readBody(request, SETTINGS_LIMIT_BYTES, reservation, pacer);
  return parse(body, parseJsonBody(bytes, request.get("content-type")), "field");
}

/** Clients fold `…/signals/..` into the handle's own path with a slash at its end, where a DELETE would delete the handle. */
function refuseTrailingSlash(): never {
  throw invalid(
    "The path ends in a slash, so a name or an id may be missing from it.",
    "Leave the slash out. Write the ids . and .. as .%20 and ..%20, which no client folds away.",
  );
}

function logChange({ service, named, caller, requestId }: Call, operation: OperationId, answer: unknown): void {
  const name = named.name || (answer as { name?: string }).name;
  const line = { event: "api_call", operation, name, project: named.project, key: caller.name, request_id: requestId };
  recordSafely(service.log, () => service.log.info(line));
}

function createHandler(service: Service, operationId: OperationId) {
  const route: Route = routes[operationId];
  const isRead = route.method === "get" || operationId === "awaitVerdict";
  // The table and the operations' type hold that the parsed query and body are this operation's.
  const operate = operations[operationId] as (call: Call) => Promise<unknown>;

  async function handle(request: Request, response: Response, reservation: Reservation, lease: Lease): Promise<void> {
    const authorize = () => service.apiKeys.authorize(readBearerToken(request.headers.authorization), route.role);
    const caller = await authorize();
    const authorizedMs = performance.now();
    const { name, id } = parse(pathParameters, request.params, "parameter");
    const query = parse(route.query, request.query, "query parameter");
    const requestId = getRequestId(response);
    let left: AbortSignal | undefined;
    const call: Call = {
      service,
      caller,
      named: { project: resolveProject(caller, query.project as string | undefined), name },
      id,
      query,
      body: await parseBody(route, request, reservation, service.pacer),
      requestId,
      lease,
      header: (field) => request.get(field),
      watchCaller: () => (left ??= watchDisconnect(request, response)),
    };
    const answer = await operate(call).finally(
      () => isRead && performance.now() - authorizedMs > AUTHORIZED_FOR_MS && authorize(),
    );
    if (!isRead || (answer as { started?: boolean }).started === true) logChange(call, operationId, answer);
    if (!isRead) await service.pacer.wait();
    await sendAnswer({ service, response, requestId, lease, mayRefuse: isRead }, answer);
  }

  return (request: Request, response: Response) => {
    const reservation = service.memory.apiBodies.reserve();
    const lease = service.memory.answers.lease();
    return handle(request, response, reservation, lease).finally(() => {
      reservation.release();
      lease.release();
    });
  };
}

export function refuseOtherMethods(methods: readonly string[]): RequestHandler {
  return ({ method }, response) => {
    response.setHeader("Allow", methods.join(", "));
    const more = { title: "The route does not take this method", hint: `Use ${methods.join(" or ")}.` };
    throw new ProblemError(problem("method_not_allowed", `This route does not take ${method}.`, more));
  };
}

export function createApiRouter(service: Service): Router {
  const router = Router({ caseSensitive: true });
  router
    .route(/^\/v1\/.*\/$/)
    .put(refuseTrailingSlash)
    .delete(refuseTrailingSlash);
  const methodsByPath = new Map<string, string[]>();
  for (const operationId of Object.keys(routes) as OperationId[]) {
    const { method } = routes[operationId];
    const path = routes[operationId].path.replace(/\{(\w+)\}/g, ":$1");
    router[method](path, createHandler(service, operationId));
    methodsByPath.set(path, [...(methodsByPath.get(path) ?? []), method.toUpperCase()]);
  }
  for (const [path, methods] of methodsByPath) router.all(path, refuseOtherMethods(methods));
  return router;
}
