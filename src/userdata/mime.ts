// Splits MIME userdata into its parts, and joins parts into a flat multipart.
import { isAscii } from "node:buffer";
import { createHash } from "node:crypto";
import { Splitter, type SplitterChunk } from "@zone-eu/mailsplit";
import { toBase64Lines } from "./text.js";
import { invalidUserdata } from "./wrapping.js";

const PARTS_LIMIT = 1000;

export interface Part {
  /** Its headers and body, as they go into the answer. */
  readonly source: string;
  readonly type: string;
  readonly fileName: string | null;
  /** Without its transfer encoding. */
  readonly content: Buffer;
}

/** cloud-init corrupts what is not ASCII, unless it is in base64. Heat breaks base64, so nothing else is. */
const needsBase64 = (content: Buffer) => !isAscii(content);

export function makePart(type: string, text: string, fileName: string | null = null): Part {
  const content = Buffer.from(text);
  const isEncoded = needsBase64(content);
  const headers = [
    `Content-Type: ${type}${isEncoded ? '; charset="utf-8"' : ""}\n`,
    isEncoded ? "Content-Transfer-Encoding: base64\n" : "",
    fileName === null ? "" : `Content-Disposition: attachment; filename="${fileName}"\n`,
  ];
  return { source: `${headers.join("")}\n${isEncoded ? toBase64Lines(content) : text}`, type, fileName, content };
}

type Node = Extract<SplitterChunk, { type: "node" }>;

async function readPart(node: Node, body: Buffer): Promise<Part> {
  const content = Buffer.concat((await node.getDecoder().end(body).toArray()) as Buffer[]);
  const isEncoded = needsBase64(body);
  if (isEncoded && node.headers !== false) node.headers.update("Content-Transfer-Encoding", "base64");
  const head = node
    .getHeaders()
    .toString()
    .replace(/^From .*\r?\n/, "");
  return {
    source: head + (isEncoded ? toBase64Lines(content) : body.toString()),
    // The library guesses a missing type from the file name, and cloud-init does not.
    type: (node.headers !== false && node.headers.hasHeader("Content-Type") && node.contentType) || "text/plain",
    fileName: node.filename || null,
    content,
  };
}

/** cloud-init's parser ends the headers at any line that is no header, where the library needs a blank line. */
function endHeaders(text: string): string {
  const boundaries = new Set<string>();
  let isInHeaders = true;
  const lines = text.split("\n").map((line) => {
    const isBoundary = boundaries.has(line.trimEnd());
    const isHeader = isInHeaders && !isBoundary && /^(From |[!-9;-~]+:|[ \t])/.test(line);
    const lacksBlankLine = isInHeaders && !isHeader && !/^\r?$/.test(line);
    const boundary = isHeader ? /\bboundary=(?:"([^"]{1,200})"|([^\s;]+))/i.exec(line) : null;
    if (boundary !== null) boundaries.add(`--${boundary[1] ?? boundary[2] ?? ""}`);
    isInHeaders = isHeader || isBoundary;
    return lacksBlankLine ? `\n${line}` : line;
  });
  return lines.join("\n");
}

/** Gives the parts that hold content, in order, at whatever depth. That is how cloud-init walks them. */
export async function splitMime(text: string): Promise<Part[]> {
  const hint = "Check the boundary in its Content-Type against the lines between its parts.";
  const splitter = new Splitter({ ignoreEmbedded: true, maxChildNodes: PARTS_LIMIT });
  splitter.end(endHeaders(text));
  const chunks = (await splitter.toArray().catch(() => {
    throw invalidUserdata("unsupported_kind", "The MIME has over 1,000 parts, or headers that are too long.", hint);
  })) as SplitterChunk[];
  const leaves: { node: Node; body: Buffer[] }[] = [];
  for (const chunk of chunks) {
    if (chunk.type === "node" && chunk.multipart === false) leaves.push({ node: chunk, body: [] });
    if (chunk.type === "body") leaves.at(-1)?.body.push(chunk.value);
  }
  if (leaves.length === 0) throw invalidUserdata("unsupported_kind", "The MIME has no part.", hint);
  return Promise.all(leaves.map(({ node, body }) => readPart(node, Buffer.concat(body))));
}

export function joinMime(parts: readonly Part[]): string {
  // No part can hold the hash of all of them.
  const hash = createHash("sha256");
  for (const { source } of parts) hash.update(source);
  const boundary = `waitcond-${hash.digest("hex").slice(0, 24)}`;
  const head = `Content-Type: multipart/mixed; boundary="${boundary}"\nMIME-Version: 1.0\n\n`;
  return `${head}${parts.map(({ source }) => `--${boundary}\n${source}\n`).join("")}--${boundary}--\n`;
}
