// What an operation is given, and what it must answer, as the table of routes has it.
import type { z } from "zod";
import type { WrappedUserdata } from "../../api/responses.js";
import type { OperationId, Routes } from "../../api/routes.js";
import type { Caller } from "../../auth/roles.js";
import type { ProjectName } from "../../engine/engine.js";
import type { Lease } from "../limits/answer-memory.js";
import type { Service } from "../service.js";
import type { JsonStream, RawJson } from "./json.js";

/** A request that has been authorized and checked against its route. */
export interface Call<Query = unknown, Body = unknown> {
  readonly service: Service;
  readonly caller: Caller;
  /** The project of the call, and the `name` in its path. */
  readonly named: ProjectName;
  /** The `id` in its path. */
  readonly id: string;
  readonly query: Query;
  readonly body: Body;
  readonly requestId: string;
  /** This is released when the answer has been sent, or its caller has gone. */
  readonly lease: Lease;
  readonly header: (name: string) => string | undefined;
  /** Gives a signal that aborts when the caller has left. */
  readonly watchCaller: () => AbortSignal;
}

/** An answer in which any field, and any field of its `handle`, may be encoded already. */
type WithRawFields<Answer> = {
  [Field in keyof Answer]: Answer[Field] | RawJson | (Field extends "handle" ? WithRawFields<Answer[Field]> : never);
};

type RouteBody<Route> = Route extends { body: z.ZodType } ? z.output<Route["body"]> : Buffer;
/** A Buffer is gzip. */
type PlainAnswer<Route> = Route extends { answer: "userdata" } ? string | Buffer | WrappedUserdata : string;
type RouteAnswer<Route> = Route extends { answer: z.ZodType }
  ? WithRawFields<z.output<Route["answer"]>> | RawJson | JsonStream
  : PlainAnswer<Route>;

export type RouteCall<Id extends OperationId> = Call<z.output<Routes[Id]["query"]>, RouteBody<Routes[Id]>>;
export type Operations = { readonly [Id in OperationId]: (call: RouteCall<Id>) => Promise<RouteAnswer<Routes[Id]>> };
