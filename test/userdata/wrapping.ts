// Wraps scripts with no server, for the longest URL and token that are likely.
import fc from "fast-check";
import { wrapUserdata } from "../../src/userdata/wrap.js";

const token = `eyJhbGci${"x".repeat(292)}`;
const endpoint = `https://${"h".repeat(100)}.test/signal/${"i".repeat(36)}`;
export const wrap = (format, script: string | Buffer, more = {}) =>
  wrapUserdata({ format, script: Buffer.from(script), endpoint, token, id: null, caPem: null, ...more });

export function refusalOf(attempt: () => unknown) {
  try {
    attempt();
  } catch (error) {
    return error.problem;
  }
}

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
