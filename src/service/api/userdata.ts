// Wraps userdata for a handle, and checks it with none.
import { createHash } from "node:crypto";
import type { Claims } from "../../auth/tokens.js";
import { invalidFields } from "../../problems/problem.js";
import { buildEndpoint } from "../../userdata/credentials.js";
import type { UserdataOptions } from "../../userdata/wrap.js";
import type { Operations, RouteCall } from "./call.js";
import { showCredentials } from "./views.js";

/** This is as long as a token and as hard to compress, so that a check gives the size that wrapping will. */
const STAND_IN_TOKEN = createHash("shake256", { outputLength: 150 }).digest("base64url");

function readOptions({ service, query }: RouteCall<"wrapUserdata" | "checkUserdata">): UserdataOptions {
  const { format, encoding, ready, ignore, ready_timeout: readyTimeoutSeconds } = query;
  // Output that the server would throw away should not leave the machine.
  const logs = service.settings.liveLogs || query.logs === "none" ? query.logs : "failure";
  const caPem = query.ca ?? service.settings.userdataCa ?? null;
  return { format, encoding, ready, ignore, logs, caPem, proxy: query.proxy ?? null, readyTimeoutSeconds };
}

async function findToken({ service: { client }, named, query: { id } }: RouteCall<"wrapUserdata">): Promise<Claims> {
  return id === undefined ? client.query("readToken", named) : (await client.run("bindToken", { named, id })).token;
}

export const userdataOperations = {
  async wrapUserdata(call) {
    const { service, query, body } = call;
    if (query.as === "json" && query.encoding === "gzip")
      throw invalidFields(
        ["encoding"],
        "JSON cannot hold gzip's bytes.",
        "Use encoding=gzip+base64, or leave as=json out.",
      );
    const options = readOptions(call);
    // The check comes first, so that no token is stored for a request that is refused.
    await service.userdata.check(body, options);
    const { endpoint, token } = await showCredentials(service, await findToken(call));
    const recipient = { endpoint, token, sendsHostName: query.id === undefined };
    const { userdata, ...about } = await service.userdata.wrap(body, options, recipient);
    if (query.as === "json") return { userdata: userdata.toString(), ...about, bytes: userdata.length };
    return query.encoding === "gzip" ? userdata : userdata.toString();
  },

  async checkUserdata(call) {
    const { service, body } = call;
    const endpoint = buildEndpoint(service.settings.publicUrl, STAND_IN_TOKEN.slice(-32));
    const recipient = { endpoint, token: STAND_IN_TOKEN, sendsHostName: true };
    const { kind, format, warnings } = await service.userdata.wrap(body, readOptions(call), recipient);
    return { kind, format, warnings };
  },
} satisfies Partial<Operations>;
