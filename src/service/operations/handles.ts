// A handle's life, from create to delete.
import { randomBytes } from "node:crypto";
import { buildPage } from "../../api/paging.js";
import type { OwnedHandle } from "../../api/responses.js";
import { readChanges, readChoices } from "../../api/settings.js";
import { summarizeHandle } from "../../handles/summary.js";
import { invalid } from "../../problems/problem.js";
import { createHandle, patchHandle, putHandle, type RoundOptions } from "../../store/configure.js";
import { cancelHandle, deleteHandle, extendHandle, resetHandle, startHandle } from "../../store/control.js";
import { countHandles, listHandles } from "../../store/listing.js";
import { ownedReport, type OwnedReport } from "../../store/reports.js";
import { formatTime } from "../../text/time.js";
import { unlessRead } from "../access.js";
import type { Service } from "../service.js";
import { handleView } from "../views.js";
import { credentialsOf } from "./credentials.js";
import { read, type CallOf, type Operations } from "./operation.js";

async function ownedView(service: Service, report: OwnedReport): Promise<OwnedHandle> {
  return { ...handleView(report), ...(await credentialsOf(service, report.token)) };
}

function refuseRenaming({ named, body }: CallOf<"putHandle">): void {
  if ((body.name ?? named.name) !== named.name)
    throw invalid("name differs from the name in the URL.", "A handle cannot be renamed.");
}

const roundIn = ({ query }: CallOf<"putHandle">): RoundOptions => ({
  refuseSettled: query.refuse_settled,
  reset: query.reset,
});

export const handleOperations = {
  async createHandle({ service, named: { project }, body }) {
    const name = body.name ?? `wait-${randomBytes(6).toString("hex")}`;
    return ownedView(service, await createHandle(service.database, { project, name }, readChoices(body)));
  },

  async putHandle(call) {
    const { service, named, body } = call;
    refuseRenaming(call);
    const report = await putHandle(service.database, named, readChoices(body), roundIn(call));
    return { ...(await ownedView(service, report)), changed: report.changed };
  },

  async patchHandle(call) {
    const { service, named, body, query } = call;
    refuseRenaming(call);
    const options = { ...roundIn(call), create: query.create };
    const report = await patchHandle(service.database, named, readChanges(body), options);
    return { ...(await ownedView(service, report)), changed: report.changed };
  },

  async getHandle(call) {
    const report = await read(call, ownedReport);
    return { ...handleView(report), ...unlessRead(call.caller, await credentialsOf(call.service, report.token)) };
  },

  async listHandles({ service, named: { project }, query }) {
    const { state: states, label: labels, prefix, sort, cursor: after, limit } = query;
    if (sort === "deadline" && states.some((state) => state !== "pending"))
      throw invalid("sort=deadline lists only pending handles.");
    const found = await listHandles(service.database, {
      project,
      states,
      labels,
      prefix,
      sort,
      after,
      limit: limit + 1,
    });
    return buildPage(found, limit, ({ position }) => position, summarizeHandle);
  },

  async getSummary({ service, named }) {
    const { nowMs, counts } = await countHandles(service.database, named.project);
    return { now: formatTime(nowMs), handles: counts };
  },

  async startHandle({ service, named }) {
    return handleView(await startHandle(service.database, named));
  },

  async extendHandle({ service, named, body }) {
    return handleView(await extendHandle(service.database, named, body.by));
  },

  async cancelHandle({ service, named, body }) {
    return handleView(await cancelHandle(service.database, named, body.reason || null));
  },

  async resetHandle({ service, named, body }) {
    const options = { keepToken: body.keep_token ?? false, generation: body.generation ?? null };
    return ownedView(service, await resetHandle(service.database, named, options));
  },

  async deleteHandle({ service, named }) {
    return { deleted: await deleteHandle(service.database, named) };
  },
} satisfies Partial<Operations>;
