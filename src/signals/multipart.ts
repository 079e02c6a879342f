// Reads the fields of a multipart/form-data body.
import busboy from "busboy";
import { findDeclaredEncoding, decodeText } from "./charset.js";
import { findFieldName, type Field } from "./fields.js";
import type { Findings } from "./findings.js";
import { advise } from "./hints.js";
import { BODY_LIMIT_BYTES } from "./signal.js";
import { containsStatusField } from "./status.js";

const PARTS_LIMIT = 64;
const PREAMBLE_LIMIT_BYTES = 1024;
const HYPHEN = 0x2d;
const BOUNDARY_LINE = /^--([\w'()+,./:=? -]{1,200})\r?\ncontent-/im;
const NAME_AND_LINE = /\bname=["']?([\w-]+).*\r?\n(?:content-.*\r?\n)*\s*(.*)(\r?\n)?/i;

/**
 * Finds the boundary of a multipart body. It is taken from the body, since a Content-Type written by hand often lacks
 * it.
 */
export function findBoundary(body: Buffer, contentType: string | undefined): string | undefined {
  const opens = body[0] === HYPHEN;
  // Only under the right Content-Type may a preamble come first.
  if (!opens && !/^multipart\//i.test(contentType ?? "")) return undefined;
  return BOUNDARY_LINE.exec(body.toString("latin1", 0, PREAMBLE_LIMIT_BYTES))?.[1];
}

interface Part {
  /** Despite busboy's types, a part may have no name. */
  readonly name: string | undefined;
  readonly chunks: Buffer[];
  isWhole: boolean;
}

/** Gives the parts in order, as bytes, and whether the body ended as it should. */
function parseParts(body: Buffer, boundary: string) {
  return new Promise<{ parts: Part[]; ended: boolean }>((resolve) => {
    const parts: Part[] = [];
    const fail = () => resolve({ parts, ended: false });
    busboy({
      headers: { "content-type": `multipart/form-data; boundary="${boundary}"` },
      defCharset: "latin1",
      limits: { fieldSize: BODY_LIMIT_BYTES },
    })
      .on("field", (name, bytes) => parts.push({ name, chunks: [Buffer.from(bytes, "latin1")], isWhole: true }))
      .on("file", (name, file) => {
        const part: Part = { name, chunks: [], isWhole: false };
        parts.push(part);
        file.on("data", (chunk: Buffer) => part.chunks.push(chunk));
        file.on("end", () => (part.isWhole = true)).on("error", fail);
      })
      .on("error", fail)
      .on("close", () => resolve({ parts, ended: true }))
      .end(body);
  });
}

/**
 * Prepares what stands between two boundaries, in a form that busboy passes on as bytes, and the encoding that it
 * names.
 */
function prepareSection(section: string, bodyEncoding: string) {
  const [head = ""] = section.split("\r\n\r\n", 1);
  const [type] = /\r\ncontent-type:.*/i.exec(head) ?? [];
  const plainHead = head
    // busboy knows few charsets, and no byte-order marks.
    .replaceAll(/\r\ncontent-type:.*/gi, "")
    // curl calls its parts attachments when -F follows another Content-Type, as it does after curl_cli.
    .replace(/^(\r\nContent-Disposition: )attachment;/, "$1form-data;");
  return { bytes: plainHead + section.slice(head.length), encoding: findDeclaredEncoding(type, bodyEncoding) };
}

/** Text before the first boundary and after the last is ignored, so it must not be a part that lost its boundary. */
const holdsField = (ignored: string) => /content-disposition|\bname=/i.test(ignored) || containsStatusField(ignored);

/** Finds the name and first line of each part, whatever its line ends and whether or not the body is whole. */
export function salvageParts(body: Buffer, boundary: string): Field[] {
  const sections = `\n${body.toString("latin1")}`.split(`\n--${boundary}`, PARTS_LIMIT + 2).slice(1);
  return sections.flatMap((section) => {
    const [, name, line = "", lineEnd] = NAME_AND_LINE.exec(section.slice(0, PREAMBLE_LIMIT_BYTES)) ?? [];
    const isCutId = findFieldName(name ?? "") === "id" && lineEnd === undefined && section === sections.at(-1);
    return name === undefined || isCutId ? [] : { name, text: Buffer.from(line, "latin1").toString() };
  });
}

/** Reads fields and uploaded files alike, as text. */
export async function readMultipart(body: Buffer, boundary: string, bodyEncoding: string, findings: Findings) {
  const delimiter = `\r\n--${boundary}`;
  // One more than the limit leaves room for the closing boundary. A body with more parts never reaches it.
  const [preamble = "", ...pieces] = `\r\n${body.toString("latin1")}`.split(delimiter, PARTS_LIMIT + 3);
  const sections = pieces.slice(0, PARTS_LIMIT + 1).map((section) => prepareSection(section, bodyEncoding));
  const prepared = sections.map(({ bytes }) => delimiter + bytes).join("");
  const { parts, ended } = await parseParts(Buffer.from(prepared, "latin1"), boundary);
  const fields = parts.flatMap(({ name, chunks, isWhole }, index): Field[] => {
    const encoding = sections[index]?.encoding ?? null;
    if (name === undefined || encoding === null || !isWhole) return [];
    return [{ name, text: decodeText(Buffer.concat(chunks), encoding, findings) }];
  });
  // busboy passes over a part that it cannot read, and that part may be the one that says failure.
  const isWhole = ended && fields.length === pieces.length - 1;
  if (!isWhole) findings.addSalvaged(salvageParts(body, boundary));
  if (!findings.cutOff && (!isWhole || holdsField(preamble) || holdsField(pieces.at(-1) ?? ""))) {
    findings.fault(
      "unreadable_body",
      `The multipart body is broken: it needs CRLF line ends, one boundary throughout, a closing one, and at most ${PARTS_LIMIT} parts, each with a name and a known charset.`,
      advise("Let the client build the body.", "multipart"),
    );
  }
  return fields;
}
