// The routes under /v1. Each request is authorized, parsed, given to its one operation, and rendered.
import express, { Router, type Request, type RequestHandler, type Response } from "express";
import { jsonIn, parse } from "../api/parse.js";
import { pathParameters, routes, type OperationId, type Route } from "../api/routes.js";
import { problem, ProblemError } from "../problems/problem.js";
import { projectOf } from "../service/access.js";
import { operations } from "../service/operations/index.js";
import type { Call } from "../service/operations/operation.js";
import type { Service } from "../service/service.js";
import { BODY_LIMIT_BYTES } from "../signals/signal.js";
import { toJson } from "../text/raw-json.js";
import { JSON_TYPE, send, success } from "./answer.js";
import { bearerToken } from "./signal-route.js";

/** Room for 10,000 long ids. */
const SETTINGS_LIMIT_BYTES = 8 * 1024 * 1024;
/** A key may have been deleted while its request was waiting. */
const AUTHORIZED_FOR_MS = 1000;

const readSettings = express.raw({ type: () => true, limit: SETTINGS_LIMIT_BYTES });
const readBytes = express.raw({ type: () => true, limit: BODY_LIMIT_BYTES });

export const requestIdOf = (response: Response) => response.locals.requestId as string;

async function bodyOf({ body }: Route, request: Request, response: Response): Promise<unknown> {
  if (body === undefined) return undefined;
  const read: RequestHandler = typeof body === "string" ? readBytes : readSettings;
  await new Promise<void>(
    (resolve, reject) =>
      void read(request, response, (error?: unknown) => (error instanceof Error ? reject(error) : resolve())),
  );
  const bytes = (request.body as Buffer | undefined) ?? Buffer.alloc(0);
  return typeof body === "string" ? bytes : parse(body, jsonIn(bytes), "field");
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
    const key = { project: projectOf(caller, query.project as string | undefined), name };
    const body = await bodyOf(route, request, response);
    const requestId = requestIdOf(response);
    let left: AbortSignal | undefined;
    const header = (field: string) => request.get(field);
    const answer = await operate({
      service,
      caller,
      key,
      id,
      query,
      body,
      requestId,
      header,
      leaving: () => (left ??= leaving(request, response)),
    }).finally(() => route.method === "get" && performance.now() - authorizedMs > AUTHORIZED_FOR_MS && authorize());
    if (route.method !== "get") {
      const about = name || (answer as { name?: string }).name;
      service.log.info({
        event: "api_call",
        operation: operationId,
        name: about,
        project: key.project,
        key: caller.name,
        request_id: requestId,
      });
    }
    send(
      response,
      typeof answer === "string"
        ? success("text/plain; charset=utf-8", answer, requestId)
        : success(JSON_TYPE, toJson(answer), requestId),
    );
  };
}

export function apiRouter(service: Service): Router {
  const router = Router();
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
