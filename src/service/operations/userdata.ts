// Wrapping userdata for a handle, and checking it with none.
import { createHash } from "node:crypto";
import { invalid } from "../../problems/problem.js";
import { bindToken } from "../../store/control.js";
import { ownToken } from "../../store/tokens.js";
import { buildEndpoint } from "../../userdata/credentials.js";
import { prepareUserdata } from "../../userdata/wrap.js";
import { credentialsOf } from "./credentials.js";
import { read, type CallOf, type Operations } from "./operation.js";

/** As long as a token and as hard to compress, so that a check gives the size that wrapping will. */
const STAND_IN_TOKEN = createHash("shake256", { outputLength: 150 }).digest("base64url");

function prepare({ service, query, body }: CallOf<"wrapUserdata" | "checkUserdata">) {
  const { format, encoding, ready, ignore, logs } = query;
  const caPem = query.ca ?? service.settings.userdataCa ?? null;
  const proxy = query.proxy ?? null;
  return prepareUserdata(body, {
    format,
    encoding,
    ready,
    ignore,
    logs,
    caPem,
    proxy,
    readyTimeoutSeconds: query.ready_timeout,
  });
}

export const userdataOperations = {
  async wrapUserdata(call) {
    const { service, named, query } = call;
    if (query.as === "json" && query.encoding === "gzip")
      throw invalid("JSON cannot hold gzip's bytes.", "Use encoding=gzip+base64, or leave as=json out.");
    const wrap = await prepare(call);
    const claims =
      query.id === undefined ? await read(call, ownToken) : (await bindToken(service.database, named, query.id)).token;
    const { endpoint, token } = await credentialsOf(service, claims);
    const { userdata, ...about } = wrap({ endpoint, token, sendsHostName: query.id === undefined });
    if (query.as === "json") return { userdata: userdata.toString(), ...about, bytes: userdata.length };
    return query.encoding === "gzip" ? userdata : userdata.toString();
  },

  async checkUserdata(call) {
    const wrap = await prepare(call);
    const endpoint = buildEndpoint(call.service.settings.publicUrl, STAND_IN_TOKEN.slice(-32));
    const { kind, format, warnings } = wrap({ endpoint, token: STAND_IN_TOKEN, sendsHostName: true });
    return { kind, format, warnings };
  },
} satisfies Partial<Operations>;
