// What a handle has heard and refused, and an operator's own signal.
import { hasRole } from "../../auth/roles.js";
import type { SignalRecord } from "../../handles/handle.js";
import { invalidFields, noSuchHandle, ProblemError } from "../../problems/problem.js";
import { makeExcerpt } from "../../signals/excerpt.js";
import { readSignal } from "../../signals/read.js";
import { operatorSource } from "../../signals/signal.js";
import type { Operations } from "./call.js";
import { buildPiece, continueList, encodePiece, readList } from "./lists.js";
import { showAccepted, showRejection, showSignal } from "./views.js";

export const signalOperations = {
  async listSignals({ service: { client }, caller, named, query }) {
    const { id, status, cursor, limit } = query;
    const brief = query.brief || !hasRole(caller, "write");
    const show = (record: SignalRecord) => showSignal(caller, record, brief);
    if (id !== undefined) {
      const record = await client.query("findSignal", { ref: named, id, status });
      return { items: record === undefined ? [] : [show(record)], next: null };
    }
    const first = await client.query("listSignals", { ref: named, range: { afterId: cursor, status, brief, limit } });
    if (first === undefined) throw noSuchHandle(named);
    const { handleId, generation } = first;
    const ref = { ...named, id: handleId };
    return continueList(encodePiece(first.records.map(show), first.nextAfterId), limit, async (afterId, count) => {
      const page = await client.query("listSignals", { ref, range: { afterId, status, brief, limit: count } });
      // A page never mixes two rounds.
      return page?.generation === generation ? encodePiece(page.records.map(show), page.nextAfterId) : undefined;
    });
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
    const reading = await readSignal(request);
    const { text: excerpt, marks } = makeExcerpt(request, reading);
    const result = await service.signals.submit({
      handleId,
      sender: "operator",
      reading,
      source: operatorSource(caller.name),
      userAgent: null,
      requestId,
      excerpt,
      marks,
    });
    if ("code" in result) throw new ProblemError(result);
    return showAccepted(result);
  },

  listRejections({ service: { client }, caller, named: { project }, query }) {
    const { handle, id, this_round: isThisRound, code, since } = query;
    if (handle === undefined && (id !== undefined || isThisRound === true)) {
      const field = id === undefined ? "this_round" : "id";
      throw invalidFields([field], `${field} needs handle.`, "Add the handle's whole name.");
    }
    const unnamed = hasRole(caller, "admin");
    return readList<readonly [number, string]>(query, async (before, count) => {
      const found = await client.query("listRejections", {
        project,
        unnamed,
        handle,
        id,
        isThisRound,
        handlePrefix: query.handle_prefix,
        code,
        codePrefix: query.code_prefix,
        since,
        before,
        limit: count + 1,
      });
      return buildPiece(
        found,
        count,
        (row) => [row.position, row.fingerprint],
        (row) => showRejection(caller, row),
      );
    });
  },
} satisfies Partial<Operations>;
