import busboy from "busboy";
import { decodeText, noteInvalidBytes } from "./charset.js";
import type { Field } from "./fields.js";
import type { Findings } from "./findings.js";
import { hint } from "./hints.js";
import { BODY_LIMIT_BYTES } from "./signal.js";

const PARTS_LIMIT = 64;
const PREAMBLE_LIMIT_BYTES = 1024;
const HYPHEN = 0x2d;
const BOUNDARY_LINE = /^--([\w'()+,./:=? -]{1,200})\r?\ncontent-/im;

/** The boundary of a multipart body. It is taken from the body, since a Content-Type written by hand often lacks it. */
export function boundaryOf(body: Buffer, contentType: string | undefined): string | undefined {
  const opens = body[0] === HYPHEN;
  // Only under the right Content-Type may a preamble come first.
  if (!opens && !/^multipart\//i.test(contentType ?? "")) return undefined;
  return BOUNDARY_LINE.exec(body.toString("latin1", 0, PREAMBLE_LIMIT_BYTES))?.[1];
}

/** The parts that came whole, and whether the body ended as it should. */
function parse(body: Buffer, boundary: string, encoding: string, findings: Findings) {
  return new Promise<{ fields: Field[]; ended: boolean }>((resolve) => {
    const fields: Field[] = [];
    const fail = () => resolve({ fields, ended: false });
    busboy({
      headers: { "content-type": `multipart/form-data; boundary="${boundary}"` },
      defCharset: encoding,
      limits: { parts: PARTS_LIMIT + 1, fieldSize: BODY_LIMIT_BYTES },
    })
      // Despite its types, busboy gives no name for a part without one, and no text in an unknown charset.
      .on("field", (name: string | undefined, text: string | undefined) => {
        if (name === undefined || text === undefined) return;
        if (text.includes("\ufffd")) noteInvalidBytes(findings, encoding);
        fields.push({ name, text });
      })
      .on("file", (name: string | undefined, file) => {
        const chunks: Buffer[] = [];
        file.on("data", (chunk: Buffer) => chunks.push(chunk)).on("error", fail);
        file.on("end", () => {
          if (name !== undefined) fields.push({ name, text: decodeText(Buffer.concat(chunks), encoding, findings) });
        });
      })
      .on("error", fail)
      .on("close", () => resolve({ fields, ended: true }))
      .end(body);
  });
}

/** Fields and uploaded files alike, as text. */
export async function readMultipart(body: Buffer, boundary: string, encoding: string, findings: Findings) {
  const delimiter = `\r\n--${boundary}`;
  // curl calls its parts attachments when -F follows another Content-Type, as it does after curl_cli.
  const relabelled = `\r\n${body.toString("latin1")}`
    .split(delimiter)
    .map((part) => part.replace(/^(\r\nContent-Disposition: )attachment;/, "$1form-data;"));
  const bytes = Buffer.from(relabelled.join(delimiter), "latin1");
  const { fields, ended } = await parse(bytes, boundary, encoding, findings);
  // busboy passes over a part that it cannot read, and that part may be the one that says failure.
  const partCount = relabelled.length - 2;
  if (findings.cutOff || (ended && fields.length === partCount && partCount <= PARTS_LIMIT)) return fields;
  findings.fault(
    "unreadable_body",
    `The multipart body is broken: it needs CRLF line ends, a closing boundary, and at most ${PARTS_LIMIT} parts, each with a name and a known charset.`,
    hint("Let the client build the body.", "multipart"),
  );
  return [];
}
