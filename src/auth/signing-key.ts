// A signing key is random material from the database, mixed with WAITCOND_SECRET where there is one.
import { createHmac, createSecretKey, randomBytes, type KeyObject } from "node:crypto";

export interface StoredSigningKey {
  readonly material: string;
  /** Tells a wrong secret from the right one. Null when no secret is mixed in. */
  readonly secret_check: string | null;
}

const mix = (secret: string, purpose: string, material: string) =>
  createHmac("sha256", secret).update(`${purpose} ${material}`).digest();

export function newSigningKey(secret: string | undefined): StoredSigningKey {
  const material = randomBytes(32).toString("hex");
  return { material, secret_check: secret === undefined ? null : mix(secret, "check", material).toString("hex") };
}

/** Gives undefined when the key needs a secret, and this is not the one. */
export function deriveSigningKey(
  { material, secret_check }: StoredSigningKey,
  secret: string | undefined,
): KeyObject | undefined {
  if (secret_check === null) return createSecretKey(material, "hex");
  if (secret === undefined || mix(secret, "check", material).toString("hex") !== secret_check) return undefined;
  return createSecretKey(mix(secret, "sign", material));
}
