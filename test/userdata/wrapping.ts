// Wraps scripts with no server, for the longest URL and token that are likely.
import fc from "fast-check";
import { createHash } from "node:crypto";
import { prepareUserdata } from "../../src/userdata/wrap.js";

const token = `eyJhbGci${createHash("shake256", { outputLength: 219 }).digest("base64url")}`;
const endpoint = `https://${"h".repeat(100)}.test/signal/${token.slice(-36)}`;
const defaults = { ready: [], readyTimeoutSeconds: 600, ignore: [], logs: "failure", proxy: null, caPem: null };

/** The answer with its kind and warnings. `more` holds options, or another token or endpoint. */
export async function wrapFully(body: string | Buffer, more = {}) {
  const options = { ...defaults, token, endpoint, sendsHostName: true, ...more };
  const wrapped = (await prepareUserdata(Buffer.from(body), options))(options);
  return { ...wrapped, text: wrapped.userdata.toString(), codes: wrapped.warnings.map(({ code }) => code) };
}

export const wrap = async (format, body: string | Buffer, more = {}) =>
  (await wrapFully(body, { format, ...more })).text;

/** The problem that a wrapping is refused with, if it is. */
export const refusalOf = (wrapping: Promise<unknown>) =>
  wrapping.then(
    () => undefined,
    (error) => error.problem ?? Promise.reject(error),
  );

const awkward = [
  "'",
  '"',
  "'@",
  "\n'@",
  "\nEND\n",
  "\n",
  "\\",
  "$(",
  "`",
  "%41",
  "’",
  "\t",
  " ",
  "\r.",
  "\x1b",
  "\x85",
  "\u2028",
];
const piece = fc.oneof(fc.constantFrom(...awkward), fc.string({ unit: "binary", maxLength: 3 }));
/** Text that could end a quotation or a here-document. */
export const scripts = fc
  .sample(fc.array(piece, { maxLength: 12 }), { seed: 7, numRuns: 200 })
  .map((pieces) => `x${pieces.join("").replace(/\0|\r(?=\n)/g, "")}x\n`);

export const mimeOf = (...parts: [type: string, content: string][]) =>
  `Content-Type: multipart/mixed; boundary="B"\nMIME-Version: 1.0\n\n${parts.map(([type, content]) => `--B\nContent-Type: ${type}\n\n${content}\n`).join("")}--B--\n`;
