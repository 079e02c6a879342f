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

const CHECK_BOUNDARY = "Check the boundary in its Content-Type against the lines between its parts.";

/** Parsers differ on what the parts of damaged MIME are, so a script could be lost with no error on the machine. */
const refuseDamaged = (what: string, hint = CHECK_BOUNDARY) =>
  invalidUserdata("unsupported_kind", `The MIME ${what}.`, hint);

const refuseLoneReturn = () =>
  refuseDamaged("has a lone carriage return in a header or beside a boundary", "End its lines with LF or CRLF.");

const BOUNDARY = /;\s*boundary\s*=\s*(?:"([^"\r\n]{1,200})"|([^\s;"]{1,200}))\s*(?:;|$)/i;
const CONTENT_TYPE = /^[\w.+-]+\/[\w.+-]+\s*(?:;|$)/;

function checkHeaders(node: Node): void {
  const contentType = node.headers === false ? "" : node.headers.getFirst("Content-Type");
  if (/\r(?!\n)/.test(node.getHeaders().toString())) throw refuseLoneReturn();
  if (node.multipart === false && !/\bboundary\s*=/i.test(contentType)) return;
  if (node.multipart === false || !CONTENT_TYPE.test(contentType) || !BOUNDARY.test(contentType)) {
    const hint = 'Write it as Content-Type: multipart/mixed; boundary="NAME".';
    throw refuseDamaged("has a multipart Content-Type that is misspelt, or has no valid boundary", hint);
  }
}

async function readPart(node: Node, body: Buffer, index: number): Promise<Part> {
  if (node.encoding === "base64" && !/^[A-Za-z\d+/]*={0,2}$/.test(body.toString("latin1").replace(/[ \t\r\n]/g, ""))) {
    const hint = "Check its Content-Transfer-Encoding, and the boundary line that ends it.";
    throw refuseDamaged(`has text that is not base64 in part ${index + 1}, which is declared as base64`, hint);
  }
  // Such a part would be decoded here, and decoders differ on what is not quoted-printable.
  if (node.encoding === "quoted-printable" && needsBase64(body)) {
    const hint = "Encode it, or remove its Content-Transfer-Encoding.";
    throw refuseDamaged(`has text that is not ASCII in part ${index + 1}, which is declared as quoted-printable`, hint);
  }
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

/** cloud-init's parser ends a line at a lone carriage return too, and the library does not. */
function hidesBoundary(line: string, boundaries: ReadonlySet<string>): boolean {
  const pieces = line.replace(/\r$/, "").split("\r");
  return pieces.length > 1 && pieces.some((piece) => boundaries.has(piece) || boundaries.has(piece.replace(/--$/, "")));
}

/** cloud-init's parser ends the headers at any line that is no header, where the library needs a blank line. */
function endHeaders(text: string): string {
  const boundaries = new Set<string>();
  const unopened = new Set<string>();
  let isInHeaders = true;
  let isInContentType = false;
  const lines = text.split("\n").map((line, index) => {
    const trimmed = line.trimEnd();
    const isBoundary = boundaries.has(trimmed);
    unopened.delete(trimmed);
    if (unopened.has(trimmed.replace(/--$/, ""))) throw refuseDamaged("has a closing boundary before its first part");
    if (hidesBoundary(line, boundaries)) throw refuseLoneReturn();
    if (isInHeaders && index > 0 && line.startsWith("From "))
      throw refuseDamaged("has a line among its headers that is no header", "Put a blank line after the headers.");
    const isHeader = isInHeaders && !isBoundary && /^(From |[!-9;-~]*:|[ \t])/.test(line);
    const lacksBlankLine = isInHeaders && !isHeader && !/^\r?$/.test(line);
    isInContentType = isHeader && (/^[ \t]/.test(line) ? isInContentType : /^content-type:/i.test(line));
    const boundary = isInContentType ? BOUNDARY.exec(`;${line}`) : null;
    if (boundary !== null) for (const set of [boundaries, unopened]) set.add(`--${boundary[1] ?? boundary[2] ?? ""}`);
    isInHeaders = isHeader || isBoundary;
    return lacksBlankLine ? `\n${line}` : line;
  });
  return lines.join("\n");
}

/** Gives the parts that hold content, in order, at whatever depth. That is how cloud-init walks them. */
export async function splitMime(text: string): Promise<Part[]> {
  const splitter = new Splitter({ ignoreEmbedded: true, maxChildNodes: PARTS_LIMIT });
  splitter.end(endHeaders(text));
  const chunks = (await splitter.toArray().catch(() => {
    throw refuseDamaged("has over 1,000 parts, or headers that are too long");
  })) as SplitterChunk[];
  const leaves: { node: Node; body: Buffer[] }[] = [];
  const childless = new Set<unknown>();
  for (const chunk of chunks) {
    if (chunk.type === "body") leaves.at(-1)?.body.push(chunk.value);
    if (chunk.type !== "node") continue;
    checkHeaders(chunk);
    childless.delete(chunk.parentNode);
    if (chunk.multipart === false) leaves.push({ node: chunk, body: [] });
    else childless.add(chunk);
  }
  if (leaves.length === 0) throw refuseDamaged("has no part");
  if (childless.size > 0) throw refuseDamaged("has a multipart within it that has no part");
  return Promise.all(leaves.map(({ node, body }, index) => readPart(node, Buffer.concat(body), index)));
}

export function joinMime(parts: readonly Part[]): string {
  // No part can hold the hash of all of them.
  const hash = createHash("sha256");
  for (const { source } of parts) hash.update(source);
  const boundary = `waitcond-${hash.digest("hex").slice(0, 24)}`;
  const head = `Content-Type: multipart/mixed; boundary="${boundary}"\nMIME-Version: 1.0\n\n`;
  return `${head}${parts.map(({ source }) => `--${boundary}\n${source}\n`).join("")}--${boundary}--\n`;
}
