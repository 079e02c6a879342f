// What an engine does when it replaces machines.
import { readInstances } from "../../api/instances.js";
import type { Claims } from "../../auth/tokens.js";
import { invalidFields } from "../../problems/problem.js";
import { formatTime } from "../../text/time.js";
import type { Operations, RouteCall } from "./call.js";
import { showChanged, showWithCredentials } from "./handles.js";
import { showCredentials } from "./views.js";

async function readRestored({ service, body }: RouteCall<"replaceMachine">): Promise<Claims | undefined> {
  if (!body.token) return undefined;
  if (body.keep_token) throw invalidFields(["token", "keep_token"], "token and keep_token cannot both be given.");
  const claims = await service.keyring.verify(body.token);
  if (claims === undefined) throw invalidFields(["token"], "token is not one that this server has signed.");
  return claims;
}

export const replacingOperations = {
  async replaceMachine(call) {
    const { service, named, body } = call;
    const { id, bound, replaced } = await service.client.run("replaceMachine", {
      named,
      id: call.id,
      revision: body.revision,
      keepToken: body.keep_token ?? (body.keep_result === true && !body.token),
      keepResult: body.keep_result ?? false,
      restored: await readRestored(call),
    });
    return { id, revision: body.revision, replaced, ...(await showCredentials(service, bound)) };
  },

  async putInstances(call) {
    const { service, named, body } = call;
    const result = await service.client.run("putInstances", { named, ...readInstances(body) });
    return { ...(await showChanged(call, result)), replaced: result.replaced, changed: result.changed };
  },

  async checkpointHandle(call) {
    const result = await call.service.client.run("checkpointHandle", { named: call.named });
    return { ...(await showChanged(call, result)), checkpoint_at: formatTime(result.atMs) };
  },

  async retireResults(call) {
    const { service, named, body } = call;
    const input = { named, ids: body.ids ?? [], keep: body.keep ?? null, more: body.more ?? false };
    return showChanged(call, await service.client.run("retireResults", input));
  },

  async revokeTokens(call) {
    return showWithCredentials(call, await call.service.client.run("revokeAllTokens", { named: call.named }));
  },
} satisfies Partial<Operations>;
