// Says why a body is not JSON, and where. Nothing here repairs it.
import { visit } from "jsonc-parser";
import { problem, type Refusal } from "../problems/problem.js";
import { DEPTH_LIMIT, tooDeep } from "./json-depth.js";
import { mistakes } from "./json-mistakes.js";
import { looksUnexpanded } from "./quote.js";

type Diagnosis = readonly [mistake: keyof typeof mistakes, offset: number];

/** The first token that does not fit, and where the last string value before it ended. */
interface Stop {
  offset: number;
  length: number;
  stringValueEnd: number;
  tooDeep: boolean;
}

const SMART_QUOTE = /[\u2018-\u201f]/;

function findStop(text: string): Stop {
  const stop = { offset: text.length, length: 0, stringValueEnd: -1, tooDeep: false };
  let depth = 0;
  // The parser recurses, and goes on after an error. Only a throw stops it.
  const halt = (found: Partial<Stop>) => {
    Object.assign(stop, found);
    throw new Error("The parser has gone far enough");
  };
  const enter = () => {
    if (++depth > DEPTH_LIMIT) halt({ tooDeep: true });
  };
  const leave = () => {
    depth--;
  };
  try {
    visit(
      text,
      {
        onObjectBegin: enter,
        onArrayBegin: enter,
        onObjectEnd: leave,
        onArrayEnd: leave,
        onLiteralValue: (value, offset, length) => {
          if (typeof value === "string") stop.stringValueEnd = offset + length;
        },
        onError: (_error, offset, length) => halt({ offset, length }),
      },
      { disallowComments: true },
    );
  } catch {
    // `stop` holds what was found.
  }
  return stop;
}

/** What is wrong inside the string that opens at `start`, if anything. */
function diagnoseString(text: string, start: number): Diagnosis | null {
  for (let at = start + 1; at < text.length; at++) {
    const character = text.charAt(at);
    if (character === '"') return null;
    if (character < " ") return ["rawControl", at];
    if (character !== "\\") continue;
    const escape = text.slice(at + 1, at + 6);
    if (at + 6 > text.length && /^(?:u[\da-fA-F]*)?$/.test(escape)) break;
    if (!/^(?:["\\/bfnrt]|u[\da-fA-F]{4})/.test(escape)) return ["badEscape", at];
    at++;
  }
  const smartQuote = text.slice(start).search(/[\u201c\u201d]\s*\}$/);
  return smartQuote === -1 ? ["cutShort", text.length] : ["smartQuotes", start + smartQuote];
}

function diagnose(text: string, { offset, length, stringValueEnd }: Stop): Diagnosis {
  if (text[1] === "\0") return ["utf16", 1];
  if (text.startsWith("```")) return ["codeFence", 0];
  if (/^(?:['`]|"\s*[{[])/.test(text)) return ["wrapped", 0];
  if (offset >= text.length) return ["cutShort", text.length];

  const before = text.slice(0, offset).trimEnd();
  const rest = text.slice(offset);
  const found = text.charAt(offset);
  const previous = before.at(-1) ?? "";
  if (before.length === stringValueEnd && !/^(?:[}\]]|\/[/*]|(?:;\s*)?"\w+"\s*:)/.test(rest)) {
    return ["unescapedQuote", stringValueEnd - 1];
  }
  if (found === '"') return diagnoseString(text, offset) ?? ["other", offset];
  if (SMART_QUOTE.test(found)) return ["smartQuotes", offset];
  // A curly quote in place of a closing one lets the string run on to the next straight quote.
  const curly = previous === '"' ? before.search(/[\u201c\u201d] ?[:,] ?"$/) : -1;
  if (curly !== -1) return ["smartQuotes", curly];
  if (/^u?'/.test(rest)) return ["singleQuotes", offset];
  if (found === "\\") return ["escapedQuotes", offset];
  if (previous === "," && "}]".includes(found)) return ["trailingComma", before.length - 1];
  if (previous === ":" && ",}".includes(found)) return ["missingValue", offset];
  if (previous === ":" && looksUnexpanded(rest.slice(0, length + 1))) return ["unexpandedValue", offset];
  if (/^(?:NaN|-?Infinity|True|False|None)\b/.test(rest)) return ["foreignValue", offset];
  if (text[offset - 1] === "0" && /\d/.test(found)) return ["leadingZero", offset - 1];
  if (offset + length === text.length && before.includes('"') && previous !== "}") return ["cutShort", text.length];
  if ("{[,:".includes(previous) && /\p{L}/u.test(found)) return ["quotesStripped", offset];
  return ["other", offset];
}

function countCharacters(text: string): number {
  return text.replace(/[\udc00-\udfff]/g, "").length;
}

export function diagnoseJson(body: string): Refusal {
  const text = body.trim();
  const stop = findStop(text);
  if (stop.tooDeep) return tooDeep;
  const [mistake, offset] = diagnose(text, stop);
  const { cause, what, hint } = mistakes[mistake];
  const position = countCharacters(body.slice(0, body.length - body.trimStart().length + offset));
  return problem("invalid_json", `The body is not valid JSON at position ${position}. ${what}`, {
    hint,
    cause,
    position,
  });
}
