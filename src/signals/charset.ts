// Decodes a body's bytes to text, by its byte-order mark or the charset that it declares.
import { getBOMEncoding, legacyHookDecode, normalizeEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import type { Findings } from "./findings.js";

const CHARSET = /;[ \t]*charset[ \t]*=[ \t]*["']?([^\s;,"']+)/i;

/** Gives the encoding that a Content-Type names, `otherwise` if it names none, or null if it names an unknown one. */
export function findDeclaredEncoding(contentType: string | undefined, otherwise = "utf-8"): string | null {
  const label = contentType === undefined ? undefined : CHARSET.exec(contentType)?.[1];
  if (label === undefined) return otherwise;
  const encoding = normalizeEncoding(label);
  // The standard's "replacement" stands for charsets that it declines to decode.
  return encoding === "replacement" ? null : encoding;
}

/** A replacement character may have been sent as such, so seeing one proves nothing yet. */
function isValid(bytes: Uint8Array, encoding: string): boolean {
  try {
    new TextDecoder(encoding, { fatal: true }).decode(bytes);
    return true;
  } catch {
    return false;
  }
}

/** A byte-order mark wins over `encoding`. */
export function decodeText(bytes: Uint8Array, encoding: string, findings: Findings): string {
  const text = legacyHookDecode(bytes, encoding);
  if (text.includes("\ufffd") && !findings.notes.some((note) => note.code === "invalid_bytes")) {
    const used = getBOMEncoding(bytes) ?? encoding;
    if (!isValid(bytes, used)) findings.note("invalid_bytes", `Some bytes are not text in ${used}, and were replaced.`);
  }
  return text;
}
