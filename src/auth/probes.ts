// A probe stands in for a handle while `waitcond doctor` tests the way to the server. Its id and token have the shape
// of a handle's, so that a proxy treats them alike. Any server knows such an id by its beginning, and so never takes a
// probe for a signal, not even another server's probe.
import { createHash, randomBytes } from "node:crypto";

const BEGINNING = "d0c70000d0c70000";
const IN_PATH = new RegExp(`/(${BEGINNING}[0-9a-f]{16})(?:/|$)`);

export const newProbeId = () => BEGINNING + randomBytes(8).toString("hex");

export const isProbeId = (id: string | null) => id?.startsWith(BEGINNING) === true;

/** Finds the id anywhere in a path, which a proxy may have rewritten. */
export const findProbeId = (path: string) => IN_PATH.exec(path)?.[1];

const encode = (value: object) => Buffer.from(JSON.stringify(value)).toString("base64url");

/** This token is no secret and allows nothing. The server only tells whether it came. */
export function buildProbeToken(id: string): string {
  const filler = createHash("sha256").update(id).digest("base64url");
  return [encode({ alg: "HS256", typ: "JWT", kid: "0" }), encode({ aud: "doctor", sub: id, jti: id }), filler].join(
    ".",
  );
}
