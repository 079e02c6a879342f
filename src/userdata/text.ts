// Turns userdata as people save it into clean text, and text into the compressed forms that it travels in.
import { gunzipSync } from "node:zlib";
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { gzipSync } from "fflate";
import { problem, ProblemError } from "../problems/problem.js";
import { invalidUserdata, type Warning } from "./wrapping.js";

export const UNPACKED_LIMIT_BYTES = 1024 * 1024;

export const isGzip = (bytes: Uint8Array) => bytes[0] === 0x1f && bytes[1] === 0x8b;

export function gunzip(bytes: Uint8Array, limitBytes = UNPACKED_LIMIT_BYTES): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: limitBytes });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE")
      throw new ProblemError(problem("too_large", "Unpacked, the userdata is over 1 MiB.", { hint: "Send less." }));
    const hint = "Send the file's bytes unchanged, and not as text. In curl, that takes --data-binary.";
    throw invalidUserdata("not_text", "The userdata's gzip is damaged or cut short.", hint);
  }
}

/** zlib is not used, since its bytes differ between builds. Userdata must have the same bytes on every node. */
export function gzip(text: string): Buffer {
  // The best level can take seconds on a text that is too large for any cloud anyway.
  return Buffer.from(gzipSync(Buffer.from(text), { level: text.length > 128 * 1024 ? 3 : 9, mtime: 0 }));
}

export const toBase64Lines = (bytes: Buffer, width = 76) =>
  bytes.toString("base64").replace(new RegExp(`.{1,${width}}`, "g"), "$&\n");

export function decodeText(bytes: Uint8Array): string {
  const encoding = getBOMEncoding(bytes) ?? "utf-8";
  let text: string;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw invalidUserdata("not_text", `The userdata is not valid ${encoding.toUpperCase()}.`, "Save it as UTF-8.");
  }
  if (!text.includes("\0")) return text;
  const detail = "The userdata holds NUL bytes: it is binary, or UTF-16 without a byte-order mark.";
  throw invalidUserdata("not_text", detail, "Save it as UTF-8.");
}

/** Beside LF line ends, a lone CR is the text's own business. */
export const unifyLineEnds = (text: string) => text.replace(text.includes("\n") ? /\r\n/g : /\r/g, "\n");

/** Gives the number of the line that an offset is in, from 1. */
export const findLineNumber = (text: string, offset: number) => text.slice(0, offset).split("\n").length;

/** Gives the number of the column that an offset is in, from 1. */
export const findColumnNumber = (text: string, offset: number) => offset - text.slice(0, offset).lastIndexOf("\n");

function findCommonIndent(lines: readonly string[]): string {
  const written = lines.filter((line) => line.trim() !== "");
  let indent = /^[ \t]{0,200}/.exec(written[0] ?? "")?.[0] ?? "";
  for (const line of written) while (!line.startsWith(indent)) indent = indent.slice(0, -1);
  return indent;
}

/** Removes what a template's here-document leaves: blank lines at the top, and an indent that every line has. */
export function trimLayout(saved: string): { text: string; skippedLines: number; warnings: Warning[] } {
  const lines = saved.split("\n");
  const skippedLines = lines.findIndex((line) => line.trim() !== "");
  if (skippedLines === -1) return { text: "", skippedLines: 0, warnings: [] };
  const indent = findCommonIndent(lines);
  const text = lines
    .slice(skippedLines)
    .map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line.replace(/^[ \t]+/, "")))
    .join("\n");
  const detail = "Every line is indented, as in a template's here-document. The common indent was removed.";
  return { text, skippedLines, warnings: indent === "" ? [] : [{ code: "indented", detail }] };
}
