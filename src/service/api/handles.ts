// A handle's life, from create to delete.
import { randomBytes } from "node:crypto";
import { readChanges, readSettings } from "../../api/settings.js";
import type { ChangedHandle, RoundOptions } from "../../engine/engine.js";
import { summarizeHandle } from "../../handles/reports/summary.js";
import { invalidFields } from "../../problems/problem.js";
import { findReach, hideFromReadKeys } from "../auth/api-keys.js";
import type { Call, Operations, RouteCall } from "./call.js";
import { buildPiece, readList } from "./lists.js";
import { showCredentials, showHandle } from "./views.js";

/** A large change is not done when its command returns, and reading the handle then waits for the rest. */
export async function showChanged({ service, named }: Call, { id, report }: ChangedHandle) {
  return showHandle(report ?? (await service.client.query("readHandle", { ...named, id })).report);
}

export async function showWithCredentials(call: Call, changed: ChangedHandle) {
  return { ...(await showChanged(call, changed)), ...(await showCredentials(call.service, changed.token)) };
}

function refuseRenaming({ named, body }: Pick<RouteCall<"putHandle">, "named" | "body">): void {
  if ((body.name ?? named.name) !== named.name)
    throw invalidFields(["name"], "name differs from the name in the URL.", "A handle cannot be renamed.");
}

function readRoundOptions({ query }: RouteCall<"putHandle">): RoundOptions {
  return { refuseSettled: query.refuse_settled, reset: query.reset, keepsSuccesses: query.keep_successes };
}

export const handleOperations = {
  async createHandle(call) {
    const { service, body } = call;
    const named = { project: call.named.project, name: body.name ?? `wait-${randomBytes(6).toString("hex")}` };
    return showWithCredentials(call, await service.client.run("createHandle", { named, settings: readSettings(body) }));
  },

  async putHandle(call) {
    const { service, named, body } = call;
    refuseRenaming(call);
    const result = await service.client.run("putHandle", {
      named,
      settings: readSettings(body),
      ...readRoundOptions(call),
    });
    return { ...(await showWithCredentials(call, result)), changed: result.changed };
  },

  async patchHandle(call) {
    const { service, named, body, query } = call;
    refuseRenaming(call);
    const input = { named, changes: readChanges(body), create: query.create, ...readRoundOptions(call) };
    const result = await service.client.run("patchHandle", input);
    return { ...(await showWithCredentials(call, result)), changed: result.changed };
  },

  async previewChange(call) {
    refuseRenaming(call);
    return call.service.client.query("previewChange", { ref: call.named, changes: readChanges(call.body) });
  },

  async getHandle({ service, caller, named }) {
    const key = `handle ${named.project}/${named.name}`;
    const { report, token } = await service.reads.readOnce(key, () => service.client.query("readHandle", named));
    return { ...showHandle(report), ...hideFromReadKeys(caller, await showCredentials(service, token)) };
  },

  async listHandles({ service, caller, named: { project }, query }) {
    const { state: states, label: labels, prefix, sort } = query;
    if (sort === "deadline" && states.some((state) => state !== "pending"))
      throw invalidFields(["sort"], "sort=deadline lists only pending handles.");
    if (sort === "settled" && states.includes("pending"))
      throw invalidFields(["sort"], "sort=settled lists no pending handles.");
    return readList<readonly [number, number]>(query, async (after, count) => {
      const found = await service.client.query("listHandles", {
        ...(query.all_projects ? findReach(caller, query.project) : { project }),
        states,
        labels,
        prefix,
        sort,
        after,
        limit: count + 1,
      });
      return buildPiece(
        found,
        count,
        ({ position }) => position,
        (each) => ({ ...summarizeHandle(each), lost: each.handle.machines.lost }),
      );
    });
  },

  async startHandle(call) {
    const result = await call.service.client.run("startHandle", { named: call.named });
    return { ...(await showChanged(call, result)), changed: result.started };
  },

  async extendHandle(call) {
    const { service, named, body } = call;
    return showChanged(call, await service.client.run("extendHandle", { named, seconds: body.by }));
  },

  async cancelHandle(call) {
    const { service, named, body } = call;
    const result = await service.client.run("cancelHandle", { named, reason: body.reason || null });
    return { ...(await showChanged(call, result)), changed: result.changed };
  },

  async resetHandle(call) {
    const { service, named, body } = call;
    const { generation = null, revision = null } = body;
    const input = { named, keepToken: body.keep_token ?? false, generation, revision };
    const result = await service.client.run("resetHandle", input);
    return { ...(await showWithCredentials(call, result)), changed: result.changed };
  },

  async forgetId(call) {
    const { service, named, id, query } = call;
    const result = await service.client.run("forgetId", {
      named,
      id,
      keepToken: query.keep_token,
      revision: query.revision,
    });
    return { ...(await showChanged(call, result)), forgotten: result.forgotten };
  },

  async getToken({ service, named, query }) {
    const { handleId, id, revision, token } = await service.client.query("findToken", { ref: named, id: query.id });
    const none = { token: null, endpoint: null, signal_url: null, curl_cli: null };
    return { handle_id: handleId, id, revision, ...(token ? await showCredentials(service, token) : none) };
  },

  async bindToken({ service, named, id: givenId }) {
    const { id, token } = await service.client.run("bindToken", { named, id: givenId });
    return { id, ...(await showCredentials(service, token)) };
  },

  async deleteHandle({ service, named }) {
    return { deleted: await service.client.run("deleteHandle", { named }) };
  },
} satisfies Partial<Operations>;
