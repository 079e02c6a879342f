// The part of a refused body that the rejection log keeps.
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import { maskPiece, maskSecrets } from "../text/sanitize.js";
import { findDeclaredEncoding } from "./charset.js";
import { parseContentEncoding, unpackBeginning, unpackWhole } from "./gzip.js";
import type { Reading, SignalRequest } from "./signal.js";

const EXCERPT_LIMIT_BYTES = 2048;
/** Enough to fill an excerpt from UTF-16, or after some tokens have been masked. */
const SOURCE_LIMIT_BYTES = 4 * EXCERPT_LIMIT_BYTES;
/** So much is kept from an error's place on. The rest of the room goes to what led up to it. */
const AFTER_ERROR_BYTES = 512;

/** It is stored as JSON and shown as it is stored, so its keys are the API's. */
export interface ExcerptMarks {
  readonly cut_before: boolean;
  readonly cut_after: boolean;
  /** How many of the excerpt's characters stand before the error, if that has a place. */
  readonly error: number | null;
}

export interface Excerpt {
  readonly text: string;
  /** Undefined for a whole body with no place to point to. */
  readonly marks?: ExcerptMarks;
}

type Sent = Pick<SignalRequest, "body" | "contentType" | "contentEncoding">;

const decode = (bytes: Buffer, { contentType }: Sent) =>
  legacyHookDecode(bytes, findDeclaredEncoding(contentType) ?? "utf-8");

/** In UTF-16 without a mark, NULs stand between a token's letters and would hide it from the mask. */
const dropNuls = (text: string) => text.replaceAll("\0", "");

function takeHead(text: string, limitBytes: number): string {
  // No character takes more than three bytes for each of its UTF-16 units.
  if (text.length * 3 <= limitBytes) return text;
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(limitBytes)).read);
}

function takeTail(text: string, limitBytes: number): string {
  const reverse = (part: string) => Array.from(part).reverse().join("");
  return text.slice(text.length - takeHead(reverse(text.slice(-limitBytes)), limitBytes).length);
}

/** Gives the index of the UTF-16 unit that has so many characters before it. */
function findIndex(text: string, position: number): number {
  let index = 0;
  for (let left = position; left > 0; left--) index += (text.codePointAt(index) ?? 0) > 0xffff ? 2 : 1;
  return index;
}

function cutAround(whole: string, position: number): Excerpt {
  const index = findIndex(whole, position);
  // All that comes before is masked, since a token that has lost its head can no longer be found.
  const { text: before, carry } = maskPiece("", dropNuls(whole.slice(0, index)));
  const { text: after } = maskPiece(carry, dropNuls(whole.slice(index, index + SOURCE_LIMIT_BYTES)));
  const head = takeTail(before, EXCERPT_LIMIT_BYTES - Buffer.byteLength(takeHead(after, AFTER_ERROR_BYTES)));
  const tail = takeHead(after, EXCERPT_LIMIT_BYTES - Buffer.byteLength(head));
  return {
    // A slice would keep the whole body in memory.
    text: structuredClone(head + tail),
    marks: {
      cut_before: head.length < before.length,
      cut_after: tail.length < after.length || whole.length > index + SOURCE_LIMIT_BYTES,
      error: Array.from(head).length,
    },
  };
}

/**
 * Gives a part of a body as text, with tokens masked: what stands around its error, if the reading gives that a place,
 * and otherwise its beginning. The cost of the beginning does not grow with the body.
 */
export function makeExcerpt(sent: Sent, reading?: Reading): Excerpt {
  const { body } = sent;
  const isPacked = parseContentEncoding(sent.contentEncoding) === "gzip";
  const position = reading !== undefined && "refusal" in reading ? reading.refusal.position : undefined;
  if (position !== undefined) {
    const whole = isPacked ? unpackWhole(body) : body;
    if (whole !== undefined) return cutAround(decode(whole, sent), position);
  }
  const bytes = isPacked ? unpackBeginning(body) : body;
  const masked = maskSecrets(dropNuls(decode(bytes.subarray(0, SOURCE_LIMIT_BYTES), sent)));
  const text = takeHead(masked, EXCERPT_LIMIT_BYTES);
  const isCut = text.length < masked.length || Math.max(bytes.length, body.length) > SOURCE_LIMIT_BYTES;
  return isCut ? { text, marks: { cut_before: false, cut_after: true, error: null } } : { text };
}
