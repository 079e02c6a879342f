import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import { maskSecrets } from "../text/sanitize.js";
import { findDeclaredEncoding } from "./charset.js";
import { parseContentEncoding, unpackBeginning } from "./gzip.js";
import type { SignalRequest } from "./signal.js";

const EXCERPT_LIMIT_BYTES = 2048;
/** Enough to fill an excerpt from UTF-16, or after some tokens have been masked. */
const SOURCE_LIMIT_BYTES = 4 * EXCERPT_LIMIT_BYTES;

/**
 * Gives the beginning of a body as text, with tokens masked, for the rejection log. The cost does not grow with the
 * body.
 */
export function makeExcerpt({
  body,
  contentType,
  contentEncoding,
}: Pick<SignalRequest, "body" | "contentType" | "contentEncoding">): string {
  const bytes = parseContentEncoding(contentEncoding) === "gzip" ? unpackBeginning(body) : body;
  const decoded = legacyHookDecode(bytes.subarray(0, SOURCE_LIMIT_BYTES), findDeclaredEncoding(contentType) ?? "utf-8");
  // In UTF-16 without a mark, NULs stand between a token's letters and would hide it from the mask.
  const text = maskSecrets(decoded.replaceAll("\0", ""));
  // No character takes more than three bytes for each of its UTF-16 units.
  if (text.length * 3 <= EXCERPT_LIMIT_BYTES) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(EXCERPT_LIMIT_BYTES));
  return text.slice(0, read);
}
