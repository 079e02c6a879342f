// A signal that went to the wrong path, such as the operators' /v1/handles/NAME/signals. Its token names its handle,
// so it is refused on that handle's record, where those who wait see it.
import type { RequestHandler } from "express";
import { problem, ProblemError } from "../problems/problem.js";
import { rateLimited } from "../service/gate.js";
import type { Service } from "../service/service.js";
import { buildEndpoint } from "../userdata/credentials.js";
import { requestIdOf } from "./api.js";
import { bearerToken, isSignalMethod, tokensOf, userAgentOf } from "./headers.js";
import type { Site } from "./site.js";

const TOKEN_IN_PATH = /\/(eyJ[\w.-]+)/;

/** Passes on every request that has an API key, or no token of this server's. */
export function refuseMisdirected(service: Service, site: Site): RequestHandler {
  return async ({ method, headers, originalUrl, socket }, response, next) => {
    const hasApiKey = service.access.looksLikeKey(bearerToken(headers.authorization) ?? "");
    const mayBeSignal = isSignalMethod(method) && !hasApiKey;
    for (const token of mayBeSignal ? tokensOf({ token: TOKEN_IN_PATH.exec(originalUrl)?.[1] }, headers) : []) {
      const claims = await service.keyring.verify(token);
      if (claims === undefined) continue;
      const { handleId } = claims;
      const source = site.source(socket, headers["x-forwarded-for"]);
      const pass = await service.gate.check(handleId, [token], source);
      if ("refusal" in pass) throw new ProblemError(rateLimited);
      const refusal = problem(
        "wrong_url",
        "The handle's token was sent to a path that takes no signals from machines.",
        {
          hint: `Send it in X-Auth-Token to the handle's endpoint: ${buildEndpoint(site.publicUrl, handleId)}`,
        },
      );
      const result = await service.receive(pass, {
        handleId,
        source,
        requestId: requestIdOf(response),
        reading: { refusal, id: null },
        userAgent: userAgentOf(headers),
        excerpt: () => "",
      });
      throw new ProblemError("code" in result ? result : refusal);
    }
    next();
  };
}
