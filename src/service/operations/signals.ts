// What a handle has heard and refused, and an operator's own word.
import { buildPage } from "../../api/paging.js";
import { hasRole } from "../../auth/roles.js";
import { operatorSource } from "../../handles/count.js";
import { ProblemError } from "../../problems/problem.js";
import { makeExcerpt } from "../../signals/excerpt.js";
import { readSignal } from "../../signals/read.js";
import { forgetId } from "../../store/control.js";
import { listRejections } from "../../store/rejections.js";
import { dataOf, recordOf, recordsOf } from "../../store/signals.js";
import { answerView, dataView, handleView, rejectionView, signalView } from "../views.js";
import { read, type Operations } from "./operation.js";

export const signalOperations = {
  async getData(call) {
    return dataView(await read(call, (sql, { pk }) => dataOf(sql, pk)));
  },

  async listSignals(call) {
    const { id, status, brief, cursor: afterId, limit } = call.query;
    const found = await read(call, async (sql, stored) => {
      if (id === undefined) return recordsOf(sql, stored.pk, { afterId, status, limit: limit + 1, brief });
      const record = await recordOf(sql, stored, id);
      return record !== undefined && record.status === (status ?? record.status) ? [record] : [];
    });
    return buildPage(
      found,
      limit,
      (record) => record.id,
      (record) => signalView(call.caller, record, brief),
    );
  },

  async sendSignal(call) {
    const { service, caller, body, requestId, header } = call;
    const handle = await read(call, (_, stored) => Promise.resolve(stored.handle));
    const request = {
      method: "POST",
      query: "",
      contentType: header("content-type"),
      contentEncoding: undefined,
      announcesBody: true,
      isOperator: true,
      body,
    };
    const result = await service.intake.submit({
      handleId: handle.id,
      sender: "operator",
      reading: await readSignal(request),
      source: operatorSource(caller.name),
      userAgent: null,
      requestId,
      excerpt: () => makeExcerpt(request),
    });
    if ("code" in result) throw new ProblemError(result);
    return answerView(result);
  },

  async forgetId({ service, named, id, query }) {
    const report = await forgetId(service.database, named, id, { keepToken: query.keep_token });
    return { ...handleView(report), forgotten: report.forgotten };
  },

  async listRejections({ service, caller, named: { project }, query }) {
    const { handle, code, since, cursor: before, limit } = query;
    const filter = { project, unnamed: hasRole(caller, "admin"), handle, code, since, before, limit: limit + 1 };
    const found = await listRejections(service.database, filter);
    return buildPage(
      found,
      limit,
      (row) => [row.position, row.fingerprint],
      (row) => rejectionView(caller, row),
    );
  },
} satisfies Partial<Operations>;
