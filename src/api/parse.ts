// A request's parts to checked values, or to one clear sentence about what is wrong.
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import type { z } from "zod";
import { problem, ProblemError } from "../problems/problem.js";
import { maskSecrets } from "../text/mask.js";
import { oneLine } from "../text/printable.js";

const ISSUES_TOLD = 3;

export const invalid = (detail: string, hint?: string) =>
  new ProblemError(problem("invalid_request", detail, hint === undefined ? {} : { hint }));

function sentence(issue: z.core.$ZodIssue, known: string[], noun: string): string {
  if (issue.code === "unrecognized_keys") {
    const names = issue.keys.slice(0, ISSUES_TOLD).map((key) => `"${oneLine(maskSecrets(key), 64)}"`);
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
  throw invalid(told.map((issue) => sentence(issue, Object.keys(schema.shape), noun)).join(" "));
}

/** JSON whatever the Content-Type, since curl -d sends it as a form. No body is an empty object. */
export function jsonIn(bytes: Buffer): unknown {
  const text = legacyHookDecode(bytes, "utf-8");
  if (text.trim() === "") return {};
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message can quote the body.
    const position = /at position \d+/.exec(String(error))?.[0];
    throw invalid(`The body is not valid JSON${position === undefined ? "" : `, ${position}`}.`, "Check its quoting.");
  }
}
