// A signal that went to the wrong path, such as the operators' /v1/handles/NAME/signals. Its token names its handle,
// so it is refused on that handle's record, where those who wait see it.
import type { RequestHandler } from "express";
import { problem, ProblemError } from "../problems/problem.js";
import { rateLimited } from "../service/auth/token-check.js";
import type { Service } from "../service/service.js";
import { buildEndpoint } from "../userdata/credentials.js";
import { getRequestId } from "./api-route.js";
import { readBearerToken, isSignalMethod, listTokens, readUserAgent } from "./headers.js";
import type { Site } from "./site.js";

const TOKEN_IN_PATH = /\/(eyJ[\w.-]+)/;

/** Passes on every request that has an API key, or no token of this server's. */
export function refuseMisdirected(service: Service, site: Site): RequestHandler {
  return async ({ method, headers, originalUrl, socket }, response, next) => {
    const hasApiKey = service.apiKeys.looksLikeKey(readBearerToken(headers.authorization) ?? "");
    const mayBeSignal = isSignalMethod(method) && !hasApiKey;
    for (const token of mayBeSignal ? listTokens({ token: TOKEN_IN_PATH.exec(originalUrl)?.[1] }, headers) : []) {
      const claims = await service.keyring.verify(token);
      if (claims === undefined) continue;
      const { handleId } = claims;
      const source = site.findSource(socket, headers["x-forwarded-for"]);
      const checked = await service.tokens.check(handleId, [token], source);
      if ("refusal" in checked) throw new ProblemError(rateLimited);
      const refusal = problem(
        "wrong_url",
        "The handle's token was sent to a path that takes no signals from machines.",
        {
          hint: `Send it in X-Auth-Token to the handle's endpoint: ${buildEndpoint(site.publicUrl, handleId)}`,
        },
      );
      const origin = { handleId, source, requestId: getRequestId(response) };
      const result = await service.receiveSignal(checked, origin, { refusal, id: null }, readUserAgent(headers), {
        text: "",
      });
      throw new ProblemError("code" in result ? result : refusal);
    }
    next();
  };
}
