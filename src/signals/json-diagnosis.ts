// Says why a body is not JSON, and where. Nothing here repairs it.
import { visit } from "jsonc-parser";
import { chooseWording, type Client, type Wording } from "./client.js";
import { advise, buildFault, type Advice, type Fault } from "./hints.js";
import { adviseOnVariable, looksUnexpanded } from "./variables.js";

/** The signal's own object is the first level. */
export const DEPTH_LIMIT = 64;

export const tooDeep = buildFault(
  "too_deep",
  `The JSON is nested more than ${DEPTH_LIMIT} levels deep.`,
  advise("Flatten the data, or send it as a string.", "data"),
);

const FORM_NEEDS_NO_QUOTES = "Send a form, which needs no quotes inside it.";
const KEEP_TEXT_OUT_OF_JSON = "Do not paste a variable into JSON: send its text in a way that needs no escapes.";
const BACKSLASH_IN_SHELL =
  "A backslash stands outside any string. Inside single quotes, a shell sends backslashes along.";
const SPLIT_BY_SHELL = "It ends too early. A shell splits an unquoted body at its first space.";

export const UTF_16_WITHOUT_MARK = {
  what: "It has NUL bytes, as UTF-16 or UTF-32 does when it is read as UTF-8.",
  advice: advise("Save the file as UTF-8, or as UTF-16 with a byte-order mark, or send no file.", "form"),
};

interface Mistake {
  readonly cause: string;
  readonly what: Wording;
  /** Left out where the advice depends on the text at fault. */
  readonly advice?: Advice;
}

/** The usual ways in which a script breaks JSON. Several share a `cause`, which is the word that programs see. */
export const mistakes = {
  quotesStripped: {
    cause: "quotes_stripped",
    what: {
      curl: "A name or value has no double quotes. A shell removes them inside other double quotes, and Windows PowerShell does when it calls curl.exe.",
      wget: "A name or value has no double quotes. A shell removes them inside other double quotes.",
      other: "A name or value has no double quotes.",
    },
    advice: advise(FORM_NEEDS_NO_QUOTES, "form"),
  },
  singleQuotes: {
    cause: "single_quotes",
    what: "It has single quotes where JSON needs double ones, as a printed dictionary does.",
    advice: advise("Put double quotes inside the JSON, and single ones around it.", "json"),
  },
  wrapped: {
    cause: "wrapped_in_quotes",
    what: {
      curl: "The quotes around it were sent along. cmd.exe does not remove single quotes, and no shell removes quotes that come out of a variable.",
      wget: "The quotes around it were sent along. No shell removes quotes that come out of a variable.",
      other: "The quotes around it were sent along.",
    },
    advice: advise(FORM_NEEDS_NO_QUOTES, "form"),
  },
  codeFence: {
    cause: "wrapped_in_quotes",
    what: "It stands between the backticks of a Markdown code block.",
    advice: advise("Copy only what is between them.", "json"),
  },
  smartQuotes: {
    cause: "smart_quotes",
    what: "It has curly quotes, which a word processor, chat or web page put in place of straight ones.",
    advice: advise("Type the quotes again in a plain text editor.", "json"),
  },
  rawControl: {
    cause: "raw_control_character",
    what: "A string holds a raw line break, tab or colour code, as when a command's output is pasted into it.",
    advice: advise(KEEP_TEXT_OUT_OF_JSON, "reason"),
  },
  utf16: { cause: "raw_control_character", ...UTF_16_WITHOUT_MARK },
  unescapedQuote: {
    cause: "unescaped_quote",
    what: "A string ends early, at a double quote in the text that was pasted into it.",
    advice: advise(KEEP_TEXT_OUT_OF_JSON, "reason"),
  },
  badEscape: {
    cause: "bad_escape",
    what: "A backslash begins no escape that JSON knows. A Windows path needs its backslashes doubled, and an apostrophe needs none.",
    advice: advise(KEEP_TEXT_OUT_OF_JSON, "reason"),
  },
  escapedQuotes: {
    cause: "bad_escape",
    what: {
      curl: BACKSLASH_IN_SHELL,
      wget: BACKSLASH_IN_SHELL,
      powershell: "A backslash stands outside any string. PowerShell does not escape with one, and sends it along.",
      other: "A backslash stands outside any string, as when text is escaped twice.",
    },
    advice: advise("Leave the backslashes out.", "json"),
  },
  trailingComma: {
    cause: "trailing_comma",
    what: "A comma stands before the closing brace or bracket.",
    advice: advise("Remove the last comma.", "json"),
  },
  cutShort: {
    cause: "cut_short",
    what: { curl: SPLIT_BY_SHELL, wget: SPLIT_BY_SHELL, other: "It ends too early." },
    advice: advise("Put quotes around the whole body, and around any variable that holds it.", "json"),
  },
  missingValue: {
    cause: "syntax",
    what: "A value is missing, as when a variable is empty or not set.",
    advice: advise("Check that the variable is set where the line runs.", "exitCode"),
  },
  unexpandedValue: {
    cause: "syntax",
    what: "A variable stands unexpanded in place of a value.",
  },
  foreignValue: {
    cause: "syntax",
    what: "JSON has no NaN or Infinity, and writes true, false and null in lower case.",
    advice: advise("Let a JSON library write the body, or put quotes around the value.", "data"),
  },
  leadingZero: {
    cause: "syntax",
    what: "A number begins with a zero, which JSON does not allow.",
    advice: advise("Put double quotes around a padded number, or send a form.", "exitCode"),
  },
  other: {
    cause: "syntax",
    what: "Something stands there that JSON does not allow, such as a comment, a second value, or no comma or colon.",
    advice: advise("Send one object and nothing else.", "json"),
  },
} satisfies Record<string, Mistake>;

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

/** Says what is wrong inside the string that opens at `start`, if anything. */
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

export function diagnoseJson(body: string, client: Client): Fault {
  const text = body.trim();
  const stop = findStop(text);
  if (stop.tooDeep) return tooDeep;
  const [mistake, offset] = diagnose(text, stop);
  const { cause, what, advice = adviseOnVariable(text.slice(offset), client) }: Mistake = mistakes[mistake];
  const position = countCharacters(body.slice(0, body.length - body.trimStart().length + offset));
  const detail = `The body is not valid JSON at position ${position}. ${chooseWording(client, what)}`;
  return buildFault("invalid_json", detail, advice, { cause, position });
}
