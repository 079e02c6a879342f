// The gzip for wrappers that are short of room in EC2's 16 KB. Zopfli saves 5% over the usual one, for a tenth of a
// second. It is WebAssembly of a pinned version, so every node gives the same bytes. It adds handlers for uncaught errors
// to the thread that loads it, so only the thread that wraps userdata may import this.
import zopfli from "@gfx/zopfli";
import { gzip } from "../text.js";

/** A longer text fits in no cloud that is short of room, so packing it tightly would only take time. */
export const TIGHT_LIMIT_BYTES = 64 * 1024;
const OPTIONS = { numiterations: 5 };

// Once it has loaded, it calls back before it returns.
await zopfli.gzipAsync("", OPTIONS);

export function gzipTightly(text: string): Buffer {
  if (Buffer.byteLength(text) > TIGHT_LIMIT_BYTES) return gzip(text);
  const results: Uint8Array[] = [];
  zopfli.gzip(Buffer.from(text), OPTIONS, (_, bytes) => results.push(bytes));
  if (results[0] === undefined) throw new Error("Zopfli has not answered.");
  return Buffer.from(results[0]);
}
