import type { z } from "zod";
import type { WrappedUserdata } from "../../api/responses.js";
import type { OperationId, Routes } from "../../api/routes.js";
import type { Caller } from "../../auth/roles.js";
import type { ProjectName } from "../../store/database.js";
import { lookAt, noSuchHandle, type Look } from "../../store/reports.js";
import type { RawJson } from "../../text/raw-json.js";
import type { Service } from "../service.js";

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
  readonly header: (name: string) => string | undefined;
  /** Gives a signal that aborts when the caller has left. */
  readonly leaving: () => AbortSignal;
}

type BodyOf<Route> = Route extends { body: z.ZodType } ? z.output<Route["body"]> : Buffer;
type WithRawData<Answer> = Answer extends { data?: object } ? Omit<Answer, "data"> & { data?: RawJson } : Answer;
/** A Buffer is gzip. */
type PlainAnswerOf<Route> = Route extends { answer: "userdata" } ? string | Buffer | WrappedUserdata : string;
type AnswerOf<Route> = Route extends { answer: z.ZodType }
  ? WithRawData<z.output<Route["answer"]>> | RawJson
  : PlainAnswerOf<Route>;

export type CallOf<Id extends OperationId> = Call<z.output<Routes[Id]["query"]>, BodyOf<Routes[Id]>>;
export type Operations = { readonly [Id in OperationId]: (call: CallOf<Id>) => Promise<AnswerOf<Routes[Id]>> };

/** Reads from the handle that the call names, which must exist. */
export async function read<Result extends object>({ service, named }: Call, look: Look<Result>): Promise<Result> {
  const result = await lookAt(service.database, named, look);
  if (result === undefined) throw noSuchHandle(named);
  return result;
}
