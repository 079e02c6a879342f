// Decides, before any body is read, whether a request to a signal URL comes with a good token.
import QuickLRU from "quick-lru";
import { diagnoseToken } from "../../auth/diagnose-token.js";
import type { Claims } from "../../auth/tokens.js";
import { problem, type Problem, type Refusal } from "../../problems/problem.js";
import type { ApiKeyCheck } from "./api-keys.js";
import type { Keyring } from "./keyring.js";
import type { RateLimit } from "./rate-limit.js";

const DEAD_TOKENS_KEPT = 10_000;

export const rateLimited = problem("rate_limited", "Too many requests without a good token have come in a short time.");

export type TokenResult = { readonly claims: Claims; readonly token: string } | { readonly refusal: Refusal };

export class TokenCheck {
  /** A revoked token keeps its signature, so only the store can tell. Once it has, a flood of that token is limited too. */
  readonly #dead = new QuickLRU<string, true>({ maxSize: DEAD_TOKENS_KEPT });

  constructor(
    private readonly keyring: Keyring,
    private readonly apiKeys: ApiKeyCheck,
    private readonly limit: RateLimit,
  ) {}

  /** Any one of the tokens will do: a proxy may add an Authorization header of its own. */
  async check(handleId: string | null, tokens: readonly string[], source: string): Promise<TokenResult> {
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
    return { refusal: diagnoseToken(token, token !== undefined && this.apiKeys.looksLikeKey(token)) };
  }

  /** Takes the refusal that a token with a good signature has met. */
  noteRefusal({ tokenId }: Claims, { code }: Problem): void {
    if (code === "token_revoked" || code === "handle_gone") this.#dead.set(tokenId, true);
  }
}
