// Unpacks gzipped bodies, never past the limit on a body's size.
import { constants, createGunzip, gunzipSync } from "node:zlib";
import type { Findings } from "./findings.js";
import { advise } from "./hints.js";
import { BODY_LIMIT_BYTES } from "./signal.js";

export function parseContentEncoding(contentEncoding: string | undefined): "none" | "gzip" | "unknown" {
  const name = contentEncoding?.trim().toLowerCase() ?? "";
  if (name === "" || name === "identity") return "none";
  return name === "gzip" || name === "x-gzip" ? "gzip" : "unknown";
}

export function looksGzipped(bytes: Buffer): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

/** Gives undefined for a body that is broken, or unpacks to too much. */
export function unpackWhole(body: Buffer): Buffer | undefined {
  try {
    return gunzipSync(body, { finishFlush: constants.Z_SYNC_FLUSH, maxOutputLength: BODY_LIMIT_BYTES });
  } catch {
    return undefined;
  }
}

/** Gives the most that `gunzip` will give. Nothing is kept, so this can be asked before there is room for the body. */
export function measureUnpacked(body: Buffer): number {
  return unpackWhole(body)?.length ?? (looksGzipped(body) ? BODY_LIMIT_BYTES : 0);
}

export const SEND_EVERY_BYTE = {
  curl: "Use --data-binary with a file or a pipe: curl -d and a shell's variable both drop some bytes.",
  wget: "Send it unpacked: --post-data and a shell's variable both drop some bytes.",
  other: "Send it as bytes and not as text, or send it unpacked.",
};

/**
 * Gives the unpacked body, only its beginning if it is too large, or null if it is broken. Unpacking stops at the
 * limit.
 */
export async function gunzip(body: Buffer, findings: Findings): Promise<Buffer | null> {
  const chunks: Buffer[] = [];
  let sizeBytes = 0;
  try {
    for await (const chunk of createGunzip().end(body) as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      sizeBytes += chunk.length;
      if (sizeBytes > BODY_LIMIT_BYTES) {
        findings.fault("too_large", "The body unpacks to more than 1 MiB.", advise("Send only a log's tail.", "log"));
        break;
      }
    }
  } catch {
    if (!findings.cutOff) {
      findings.fault(
        "unreadable_body",
        "Content-Encoding says gzip, but the body is not a whole gzip stream.",
        advise(findings.word(SEND_EVERY_BYTE), "gzip"),
      );
      // A body that was never packed may still be a legible failure.
      return looksGzipped(body) ? null : body;
    }
  }
  return Buffer.concat(chunks, Math.min(sizeBytes, BODY_LIMIT_BYTES));
}

/** gzip packs about a thousand bytes into one at best, so the shorter beginning always unpacks within the limit. */
const PACKED_SIZES_BYTES = [8192, 128];
const UNPACKED_LIMIT_BYTES = 256 * 1024;

/** Unpacks the first few kilobytes, also of a stream that is cut short. What is not gzip stays as it is. */
export function unpackBeginning(body: Buffer): Buffer {
  for (const sizeBytes of PACKED_SIZES_BYTES) {
    try {
      const options = { finishFlush: constants.Z_SYNC_FLUSH, maxOutputLength: UNPACKED_LIMIT_BYTES };
      return gunzipSync(body.subarray(0, sizeBytes), options);
    } catch {
      // It unpacks to too much, or is not gzip at all.
    }
  }
  return body;
}
