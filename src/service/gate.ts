// Decides, before any body is read, whether a request to a signal URL comes with a good token.
import { diagnoseToken } from "../auth/diagnose.js";
import type { Claims } from "../auth/tokens.js";
import { problem, type Problem, type Refusal } from "../problems/problem.js";
import type { Access } from "./access.js";
import type { Keyring } from "./keyring.js";
import type { RateLimit } from "./rate-limit.js";
import { Recent } from "./recent.js";

const DEAD_TOKENS_KEPT = 20_000;

export const rateLimited = problem("rate_limited", "Too many requests without a good token have come in a short time.");

export type Pass = { readonly claims: Claims; readonly token: string } | { readonly refusal: Refusal };

export class Gate {
  /** A revoked token keeps its signature, so only the store can tell. Once it has, a flood of that token is limited too. */
  readonly #dead = new Recent<true>(DEAD_TOKENS_KEPT);

  constructor(
    private readonly keyring: Keyring,
    private readonly access: Access,
    private readonly limit: RateLimit,
  ) {}

  /** Any one of the tokens will do: a proxy may add an Authorization header of its own. */
  async check(handleId: string | null, tokens: readonly string[], source: string): Promise<Pass> {
    let isForAnother = false;
    for (const token of tokens) {
      const claims = await this.keyring.verify(token);
      if (claims === undefined) continue;
      isForAnother = claims.handleId !== handleId;
      if (isForAnother) continue;
      return this.#dead.get(claims.tokenId) && !this.limit.allows(source)
        ? { refusal: rateLimited }
        : { claims, token };
    }
    if (!this.limit.allows(source)) return { refusal: rateLimited };
    if (isForAnother)
      return { refusal: problem("token_wrong_handle", "The token was signed for another handle than the URL names.") };
    const token = tokens.find((each) => each !== "") ?? tokens[0];
    return { refusal: diagnoseToken(token, token !== undefined && this.access.looksLikeKey(token)) };
  }

  learn({ tokenId }: Claims, { code }: Problem): void {
    if (code === "token_revoked" || code === "handle_gone") this.#dead.set(tokenId, true);
  }
}
