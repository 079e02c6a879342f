import { hint } from "./hints.js";

const FORM_NEEDS_NO_QUOTES = "A form needs no quotes in any shell. In Windows PowerShell, write curl.exe for curl.";
const LET_CURL_ENCODE = "Do not paste a variable into JSON: let curl encode it.";

export const UTF_16_WITHOUT_MARK = {
  what: "It has NUL bytes, as UTF-16 or UTF-32 does when it is read as UTF-8.",
  hint: hint("Save the file as UTF-8, or as UTF-16 with a byte-order mark, or send no file.", "powershell"),
};

/** The usual ways in which a script breaks JSON. Several share a `cause`, which is the word that programs see. */
export const mistakes = {
  quotesStripped: {
    cause: "quotes_stripped",
    what: "A name or value has no double quotes. A shell removes them inside other double quotes, and Windows PowerShell does when it calls curl.exe.",
    hint: hint(FORM_NEEDS_NO_QUOTES, "form"),
  },
  singleQuotes: {
    cause: "single_quotes",
    what: "It has single quotes where JSON needs double ones, as a printed Python dict does.",
    hint: hint("Put double quotes inside the JSON, and single ones around it.", "json"),
  },
  wrapped: {
    cause: "wrapped_in_quotes",
    what: "The quotes around it were sent along. cmd.exe does not remove single quotes, and no shell removes quotes that come out of a variable.",
    hint: hint(FORM_NEEDS_NO_QUOTES, "form"),
  },
  codeFence: {
    cause: "wrapped_in_quotes",
    what: "It stands between the backticks of a Markdown code block.",
    hint: hint("Copy only what is between them.", "json"),
  },
  smartQuotes: {
    cause: "smart_quotes",
    what: "It has curly quotes, which a word processor, chat or web page put in place of straight ones.",
    hint: hint("Type the quotes again in a plain text editor.", "json"),
  },
  rawControl: {
    cause: "raw_control_character",
    what: "A string holds a raw line break, tab or colour code, as when a command's output is pasted into it.",
    hint: hint(LET_CURL_ENCODE, "reason"),
  },
  utf16: { cause: "raw_control_character", ...UTF_16_WITHOUT_MARK },
  unescapedQuote: {
    cause: "unescaped_quote",
    what: "A string ends early, at a double quote in the text that was pasted into it.",
    hint: hint(LET_CURL_ENCODE, "reason"),
  },
  badEscape: {
    cause: "bad_escape",
    what: "A backslash begins no escape that JSON knows. A Windows path needs its backslashes doubled, and an apostrophe needs none.",
    hint: hint(LET_CURL_ENCODE, "reason"),
  },
  escapedQuotes: {
    cause: "bad_escape",
    what: "A backslash stands outside any string. Inside single quotes, a shell sends backslashes along.",
    hint: hint("Leave the backslashes out.", "json"),
  },
  trailingComma: {
    cause: "trailing_comma",
    what: "A comma stands before the closing brace or bracket.",
    hint: hint("Remove the last comma.", "json"),
  },
  cutShort: {
    cause: "cut_short",
    what: "It ends too early. A shell splits an unquoted body at its first space.",
    hint: hint("Put quotes around the whole body, and around any variable that holds it.", "json"),
  },
  missingValue: {
    cause: "syntax",
    what: "A value is missing, as when a variable is empty or not set.",
    hint: hint("Check that the variable is set where the line runs.", "exitCode"),
  },
  unexpandedValue: {
    cause: "syntax",
    what: "A variable stands unexpanded in place of a value. A shell expands nothing inside single quotes.",
    hint: hint("Use double quotes around a variable.", "exitCode"),
  },
  foreignValue: {
    cause: "syntax",
    what: "JSON has no NaN or Infinity, and writes true, false and null in lower case.",
    hint: hint("Let a JSON library write the body, or put quotes around the value.", "data"),
  },
  leadingZero: {
    cause: "syntax",
    what: "A number begins with a zero, which JSON does not allow.",
    hint: hint("Put double quotes around a padded number, or send a form.", "exitCode"),
  },
  other: {
    cause: "syntax",
    what: "Something stands there that JSON does not allow, such as a comment, a second value, or no comma or colon.",
    hint: hint("Send one object and nothing else.", "json"),
  },
} as const;
