// What a handle has heard and refused, and an operator's own signal.
import { buildPage, encodeCursor } from "../../api/paging.js";
import { hasRole } from "../../auth/roles.js";
import { operatorSource } from "../../handles/count.js";
import { noSuchHandle, ProblemError } from "../../problems/problem.js";
import { makeExcerpt } from "../../signals/excerpt.js";
import { readSignal } from "../../signals/read.js";
import type { Operations, RouteCall } from "./call.js";
import { encodeJson, JsonStream, RawJson } from "./json.js";
import { showAccepted, showRejection, showSignal } from "./views.js";

/** How far a list of signals has been read. */
interface ListPosition {
  readonly handleId?: string;
  readonly generation?: number;
  readonly afterId: string | undefined;
  /** How many more signals the caller has asked for. */
  readonly left: number;
}

/** Gives the text that ends a list, with the cursor after this id, or none. */
function closeList(afterId: string | undefined): string {
  return `],"next":${JSON.stringify(afterId === undefined ? null : encodeCursor(afterId))}}`;
}

/** Gives the next piece of a list's JSON, and where the list goes on, if it does. */
async function readListPiece({ service, caller, named, query }: RouteCall<"listSignals">, from: ListPosition) {
  const { handleId, afterId, left } = from;
  const brief = query.brief || !hasRole(caller, "write");
  const range = { afterId, status: query.status, brief, limit: left };
  const page = await service.client.query("listSignals", { ref: { ...named, id: handleId }, range });
  if (handleId === undefined && page === undefined) throw noSuchHandle(named);
  // A list never mixes two rounds. It ends early with a cursor, as a page of its own.
  if (page === undefined || page.generation !== (from.generation ?? page.generation))
    return { bytes: Buffer.from(closeList(afterId)) };

  const { records, generation, nextAfterId } = page;
  const items = records.map((record) => encodeJson(showSignal(caller, record, brief)).join(""));
  const opening = handleId === undefined ? '{"items":[' : items.length > 0 ? "," : "";
  const goesOn = nextAfterId !== undefined && records.length < left;
  const next = { handleId: page.handleId, generation, afterId: nextAfterId, left: left - records.length };
  return {
    bytes: Buffer.from(opening + items.join() + (goesOn ? "" : closeList(nextAfterId))),
    next: goesOn ? next : undefined,
  };
}

async function* streamList(call: RouteCall<"listSignals">, from: ListPosition | undefined): AsyncGenerator<Uint8Array> {
  for (let position = from; position !== undefined;) {
    const { bytes, next } = await readListPiece(call, position);
    yield bytes;
    position = next;
  }
}

export const signalOperations = {
  /** A thousand signals can hold 64 MiB, so a long list is read in pieces as its caller takes them. */
  async listSignals(call) {
    const { service, caller, named, query } = call;
    const { id, status, brief, cursor, limit } = query;
    if (id !== undefined) {
      const record = await service.client.query("findSignal", { ref: named, id, status });
      return { items: record === undefined ? [] : [showSignal(caller, record, brief)], next: null };
    }
    const { bytes, next } = await readListPiece(call, { afterId: cursor, left: limit });
    return next === undefined ? new RawJson([bytes]) : new JsonStream(bytes, streamList(call, next));
  },

  async sendSignal({ service, caller, named, body, requestId, header }) {
    const { handleId } = await service.client.query("readToken", named);
    const request = {
      method: "POST",
      query: "",
      contentType: header("content-type"),
      contentEncoding: undefined,
      announcesBody: true,
      isOperator: true,
      body,
    };
    const result = await service.ingest.submit({
      handleId,
      sender: "operator",
      reading: await readSignal(request),
      source: operatorSource(caller.name),
      userAgent: null,
      requestId,
      excerpt: makeExcerpt(request),
    });
    if ("code" in result) throw new ProblemError(result);
    return showAccepted(result);
  },

  async listRejections({ service, caller, named: { project }, query }) {
    const { handle, code, since, cursor: before, limit } = query;
    const filter = { project, unnamed: hasRole(caller, "admin"), handle, code, since, before, limit: limit + 1 };
    return buildPage(
      await service.client.query("listRejections", filter),
      limit,
      (row) => [row.position, row.fingerprint],
      (row) => showRejection(caller, row),
    );
  },
} satisfies Partial<Operations>;
