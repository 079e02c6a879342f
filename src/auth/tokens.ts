// A signal token is a JWT that names a handle and a token row. It has no clock, so signing it again gives the same text.
import type { KeyObject } from "node:crypto";
import jwt from "jsonwebtoken";

const AUDIENCE = "signal";

export interface Claims {
  readonly handleId: string;
  readonly tokenId: string;
  readonly signingKeyId: number;
}

export function signToken({ handleId, tokenId, signingKeyId }: Claims, key: KeyObject): string {
  const payload = { aud: AUDIENCE, sub: handleId, jti: tokenId };
  return jwt.sign(payload, key, { algorithm: "HS256", keyid: String(signingKeyId), noTimestamp: true });
}

/**
 * Reads the signing key that a token says it was made with. It gives undefined for anything that is not laid out like
 * ours.
 */
export function readSigningKeyId(token: string): number | undefined {
  try {
    const kid: unknown = jwt.decode(token, { complete: true })?.header.kid;
    return typeof kid === "string" && /^[1-9]\d{0,8}$/.test(kid) ? Number(kid) : undefined;
  } catch {
    return undefined;
  }
}

export function verifyToken(token: string, signingKeyId: number, key: KeyObject): Claims | undefined {
  try {
    const payload = jwt.verify(token, key, { algorithms: ["HS256"], audience: AUDIENCE });
    if (typeof payload === "string" || typeof payload.sub !== "string" || typeof payload.jti !== "string")
      return undefined;
    return { handleId: payload.sub, tokenId: payload.jti, signingKeyId };
  } catch {
    return undefined;
  }
}
