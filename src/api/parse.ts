// Parses a request's parts into checked values, or refuses it with one clear sentence about what is wrong.
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import type { z } from "zod";
import { invalid, invalidFields } from "../problems/problem.js";
import { findDeclaredEncoding } from "../signals/charset.js";
import { countJsonValues } from "../text/json.js";
import { quote } from "../text/sanitize.js";
import { VALUE_LIMIT_CHARACTERS } from "./values.js";

const ISSUES_TOLD = 3;
const VALUES_LIMIT = 50_000;

function describeIssue(issue: z.core.$ZodIssue, known: string[], noun: string): string {
  if (issue.code === "unrecognized_keys") {
    const names = issue.keys.slice(0, ISSUES_TOLD).map((key) => quote(key.slice(0, VALUE_LIMIT_CHARACTERS)));
    return `There is no ${noun} ${names.join(" or ")} here. Known: ${known.join(", ") || "none"}.`;
  }
  if (issue.path.length === 0) return "The body must be a JSON object.";
  const path = issue.path.map((part) => (typeof part === "number" ? `[${part}]` : String(part))).join("");
  return `${path} ${issue.message}.`;
}

export function parse<Schema extends z.ZodObject>(schema: Schema, given: unknown, noun: string): z.output<Schema> {
  const result = schema.safeParse(given);
  if (result.success) return result.data;
  const told = result.error.issues.slice(0, ISSUES_TOLD);
  const detail = told.map((issue) => describeIssue(issue, Object.keys(schema.shape), noun)).join(" ");
  // An unknown name has no path. It is the sender's own text, so only the detail gives it, made safe.
  const fields = [...new Set(told.flatMap(({ path }) => path.slice(0, 1).map(String)))];
  throw fields.length === 0 ? invalid(detail) : invalidFields(fields, detail);
}

/** Nothing is replaced: an id in `expect` that had lost a letter would never be matched. */
function decodeBody(bytes: Buffer, contentType: string | undefined): string {
  const hint = "Send UTF-8, or name the charset in Content-Type.";
  const encoding = getBOMEncoding(bytes) ?? findDeclaredEncoding(contentType);
  if (encoding === null) throw invalid("The charset in Content-Type is unknown.", hint);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw invalid(`The body has bytes that are not text in ${encoding}.`, hint);
  }
}

/** JSON whatever the Content-Type, since curl -d sends it as a form. No body is an empty object. */
export function parseJsonBody(bytes: Buffer, contentType: string | undefined): unknown {
  const text = decodeBody(bytes, contentType);
  if (text.trim() === "") return {};
  if (countJsonValues(text) > VALUES_LIMIT)
    throw invalid("The body holds over 50,000 JSON values.", "The longest list, expect, takes up to 10,000 ids.");
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message can quote the body.
    const position = /at position \d+/.exec(String(error))?.[0];
    throw invalid(`The body is not valid JSON${position === undefined ? "" : `, ${position}`}.`, "Check its quoting.");
  }
}
