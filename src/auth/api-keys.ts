import { createHash, randomBytes } from "node:crypto";

/** Lets logs mask a key, and lets a refusal say that a key was sent in place of a token. */
export const API_KEY_PREFIX = "wck_";

export function newApiKey(): string {
  return API_KEY_PREFIX + randomBytes(24).toString("hex");
}

/** Stored keys are long and random, so a fast hash is enough. */
export function hashApiKey(key: string): string {
  return createHash("sha256").update(key).digest("hex");
}
