// Makes out `status`, `exit_code` and `id` in a body that cannot be parsed. Only a failure or a sender's id comes of
// what is found here, and the hard part is to pass over the same words inside a reason, a log or data.
import { unescape as decodePercent } from "node:querystring";
import { findFieldName, findVerdictField, guessFieldName, type Field, type FieldName } from "./fields.js";
import { looksUnexpanded } from "./variables.js";

/** A name with its colon, and what stands between it and the value before. Blanks have been cut down to one. */
const KEY = new RegExp(
  [
    /(?<closing>["']?)/,
    /(?<gap>[\s,;&?{}[\]]{0,8})/,
    // Python 2 writes u'name'.
    /(?:u?(?<open>["']))?(?<![\w-])(?<name>[\w-]{1,64})(?<close>["']?)/,
    // The colon may be = or =>. It may be missing in "status" "FAILURE" alone.
    /(?:\s?(?:=>|[:=])|(?<=["'](?:status|exit_code)["'])\s?(?=["']?(?:fail|error|\d)))/,
  ]
    .map((part) => part.source)
    .join(""),
  "gi",
);
const VALUE_OPENING = /\s?(?:u?(?<quote>["'])|@?(?<bracket>[{[]))?/y;
/** An escape, a whole string or one that is cut short, or a bracket. A stray quote is passed over. */
const NESTED_TOKEN = /\\["\\]|(?<=[{[,:]\s?)"[^"\\]*(?:\\[^][^"\\]*)*(?:"(?=\s?(?:[,:}\]]|$))|\\?$)|[{}[\]]/g;
/** How an object or an array begins, as against a text such as "[ERROR disk" or "{ oops". */
const STRUCTURE_OPENING = /\{\s?(?:u?["']|[^,{}\n:=]{1,99}[:=])|\[\s?(?:u?["']|[{[]|[\w.+-]{1,99}\s?,)/y;
const BRACE = /[{}]/g;
/** One word with nothing after it but the body's end, or the beginning of a name that was cut short. */
const LONE_WORD = /^\s?u?["']*([^\s"',;&}\]\\]+)["']*[\s\\]*(?:$|[}\]]|[,;&]\s?(?:[}\]]|[^\s:=]*\s?$))/;
const VALUE_LIMIT_CHARACTERS = 600;
const ESCAPE_LEVELS_LIMIT = 3;
const UNESCAPED: Partial<Record<string, string>> = { n: "\n", r: "\r", t: "\t", u0022: '"' };

interface Key {
  readonly name: string;
  /** The quote around the name, if it has one on either side. */
  readonly quote: string;
  readonly hasOpeningQuote: boolean;
  /** The quote that ends the value before, if any. */
  readonly closing: string;
  readonly gap: string;
  readonly start: number;
  readonly end: number;
}

/** Undoes what happened to the text as a whole: other quotes, an escaping too many, and what stands before it. */
function unwrap(sent: string): string {
  let text = sent.replaceAll("\0", "").trim();
  if (/^(?:%[57]B|%2[27]|\w{1,16}%3[AD])/i.test(text)) text = decodePercent(text.replaceAll("+", " "));
  text = text
    .replace(/[\u201c-\u201f]|&quot;|&#34;/g, '"')
    .replace(/[\u2018-\u201b]|&#39;/g, "'")
    .replace(/^(?:(?:#|\/\/|```).*\s+|\/\*[^*]{0,999}\*\/\s*){1,9}/, "")
    // Where echo has no such option, it prints it.
    .replace(/^-[neE]{1,2} /, "")
    .replace(/^(?=FAILURE[&;])/, "status=");
  // Quotes were escaped for one shell, and taken out by another: {\status\:\FAILURE\}
  if (/^\{\s*\\\w+\\:/.test(text)) text = text.replaceAll("\\", '"');
  for (let level = 0; level < ESCAPE_LEVELS_LIMIT; level++) {
    const [opening = ""] = /^(?:\\[nrt]|\\u0022|\W)*/.exec(text.slice(0, 99)) ?? [];
    if (/\\(?:["']|u0022)/.test(opening)) {
      text = text.replace(/\\(u0022|[^])/g, (_, escaped: string) => UNESCAPED[escaped] ?? escaped);
    } else if (/[`"]"$/.test(opening)) {
      text = text.replace(/[`"]"/g, '"');
    }
  }
  return text.replace(/\s+/g, (blanks) => (/[\r\n]/.test(blanks) ? "\n" : " "));
}

function findKey(text: string, from: number): Key | undefined {
  KEY.lastIndex = from;
  const match = KEY.exec(text);
  if (match === null) return undefined;
  const { name = "", open, close = "", closing = "", gap = "" } = match.groups ?? {};
  return {
    name,
    quote: open ?? close,
    hasOpeningQuote: open !== undefined,
    closing,
    gap,
    start: match.index,
    end: KEY.lastIndex,
  };
}

/** Finds where the object or array that opens at `from` ends, or Infinity if it never does. */
function skipNested(text: string, from: number, tokens = NESTED_TOKEN): number {
  tokens.lastIndex = from;
  let depth = 0;
  for (let token = tokens.exec(text); token !== null; token = tokens.exec(text)) {
    if (token[0] === "{" || token[0] === "[") depth++;
    else if ((token[0] === "}" || token[0] === "]") && --depth === 0) return tokens.lastIndex;
  }
  return Infinity;
}

/** Walks the outermost names of a text. */
class KeyFinder {
  /** Where the body's own closing brace is, unless the body was cut short. */
  readonly #lastBrace: number;
  /** More braces close than open, as when the end of a JSON log is pasted into a text. */
  readonly #hasSpareBrace: boolean;
  /** More braces open than close: the body was cut short, or a text holds an opening brace. */
  readonly #lacksBrace: boolean;
  /** How far the end of an unclosed [ was sought. No text is searched twice, which keeps the time linear. */
  #searchedTo = 0;
  #hasUnclosedBrace = false;
  #hasLostQuote = false;
  #hasNameInText = false;

  constructor(private readonly text: string) {
    const ending = /\}[\s"'`\]]{0,8}$/.exec(text);
    this.#lastBrace = ending?.index ?? Infinity;
    const spareBraces = text.split("}").length - text.split("{").length;
    this.#hasSpareBrace = spareBraces > 0;
    this.#lacksBrace = spareBraces < 0;
  }

  /** Whether the text walked so far seems to hold a piece of other JSON, whose names look like the body's own. */
  get hasPastedPiece(): boolean {
    return this.#hasSpareBrace || this.#hasUnclosedBrace || this.#hasNameInText;
  }

  /** Tells whether a name opens a second object, as in {"status":"SUCCESS"} {"status":"FAILURE"}. */
  beginsNextObject({ gap }: Key, inFreeText: boolean): boolean {
    return /\}.*\{/s.test(gap) && !(inFreeText && this.#hasSpareBrace);
  }

  /** Finds the name that follows the value of `key`. In free text, a blank alone does not separate two fields. */
  findNext(key: Key, inFreeText: boolean): Key | undefined {
    const { text } = this;
    VALUE_OPENING.lastIndex = key.end;
    const { quote: valueQuote, bracket } = VALUE_OPENING.exec(text)?.groups ?? {};
    let from = valueQuote === undefined ? key.end : VALUE_OPENING.lastIndex;
    if (bracket !== undefined) from = this.#skipBracketed(key, VALUE_OPENING.lastIndex - 1);
    const firstClosing = valueQuote === undefined ? -1 : text.indexOf(valueQuote, from);
    // Where names have no quotes, a value's quotes hide all that is between them.
    if (key.quote === "" && valueQuote !== undefined) {
      if (firstClosing === -1 && this.#lastBrace === Infinity) return undefined;
      from = Math.max(from, firstClosing);
    }

    for (let next = findKey(text, from); next !== undefined; next = findKey(text, from)) {
      from = next.end;
      const isInStyle = key.quote === "" || next.quote === key.quote;
      const isClosed = next.closing === valueQuote && text[next.start - 1] !== "\\";
      const isSeparated = (inFreeText ? /[,;&\n]/ : /./s).test(next.gap);
      if (this.beginsNextObject(next, inFreeText)) {
        if (isInStyle) return next;
      } else if (next.gap.includes("{")) {
        // An object in a text: "reason":"saw {"status":"down"} once"
        if (isInStyle) from = Math.max(from, this.#skipPasted(next));
      } else if (isInStyle) {
        // The quote that should end the text belongs to a name: "log":"  "exit_code": 1"
        this.#hasNameInText ||= !isClosed && next.start <= firstClosing && firstClosing < next.end;
        // The usual case, or its comma is missing: "id":"a" "status":"FAILURE"
        if (isSeparated || (isClosed && next.hasOpeningQuote)) return next;
      } else if (isClosed && isSeparated && next.start === firstClosing) {
        // A name in another style, after a whole value: "id":"a", status: "FAILURE"
        return next;
      }
    }
    return undefined;
  }

  /**
   * Finds where to look for the next name when a value begins with a bracket. An object or an array hides its names,
   * even when it is cut short. A text that merely begins with a bracket hides nothing, since real fields follow it.
   */
  #skipBracketed(key: Key, opening: number): number {
    const { text } = this;
    STRUCTURE_OPENING.lastIndex = opening;
    // With its quotes gone, a reason or a log is still a text, whatever was pasted at its beginning.
    const isProse = key.quote === "" && ["reason", "log"].includes(guessFieldName(key.name) ?? "");
    const isStructure = !isProse && STRUCTURE_OPENING.test(text);
    if (text[opening] === "{") return isStructure || !this.#lacksBrace ? skipNested(text, opening) : opening;

    if (opening < this.#searchedTo) return opening;
    const end = skipNested(text, opening);
    // No array ends with a brace. One that ends after the body's own brace has taken the bracket of a list around it.
    const closer = text[end - 1];
    if (isStructure ? closer !== "}" : closer === "]" && end <= this.#lastBrace) return end;
    this.#searchedTo = end;
    return opening;
  }

  /** An object that would end with the body's own brace was pasted only in part, and real fields may follow it. */
  #skipPasted({ start, closing, gap }: Key): number {
    if (this.#hasUnclosedBrace) return start;
    const from = start + closing.length + gap.indexOf("{");
    let end = this.#hasLostQuote ? Infinity : skipNested(this.text, from);
    // With a quote lost, the object's closing brace seems to be inside a string.
    this.#hasLostQuote = end >= this.text.length;
    if (this.#hasLostQuote) end = skipNested(this.text, from, BRACE);
    this.#hasUnclosedBrace = end > this.#lastBrace;
    return this.#hasUnclosedBrace ? start : end;
  }
}

/** An id that the text breaks off in is left out: "web-1" may be what is left of "web-12". */
function extractId(value: string, mayBeCut: boolean): string | undefined {
  const quoted = /^\s?u?(["'])(.*?)\1/.exec(value)?.[2];
  return quoted ?? (mayBeCut && !/[,;&}]/.test(value) ? undefined : LONE_WORD.exec(value)?.[1]);
}

/** Finds the first name, unless the text is more likely a log than an attempt at a signal. */
function findFirstKey(text: string): { key: Key; inFreeText: boolean } | undefined {
  const key = findKey(text, 0);
  if (key === undefined) return undefined;
  const isAtStart = !/\w/.test(text.slice(0, key.start).replace(/^b(?=')/, ""));
  if (/^(?:b'|[^\w{]){0,16}\{/.test(text)) return { key, inFreeText: !isAtStart };
  const isField = (findFieldName(key.name) ?? findVerdictField(key.name)) !== undefined;
  return isAtStart && isField ? { key, inFreeText: false } : undefined;
}

type Sought = "status" | "exit_code" | "id";

/**
 * Chooses the fields of one object among the names that it seems to have. A name that comes again is part of a text.
 */
class ObjectFields {
  readonly #fields: Field[] = [];
  readonly #given = new Set<string>();
  /**
   * What stands after free text, and may be part of it. The last of a name is the field, since the text comes first.
   */
  readonly #likely = new Map<string, Field | undefined>();

  constructor(public inFreeText: boolean) {}

  /** Notes a field of free text: `reason`, `data`, `log` or an unknown name. */
  addText(name: FieldName | undefined): void {
    this.inFreeText = true;
    if (name === undefined || this.#given.has(name)) return;
    this.#takeLikely();
    this.#given.add(name);
  }

  /**
   * `word` is the value if nothing else stands with it. Unless quotes mark the name as a field's, "exit_code: 1" in a
   * reason cannot be told from one, so `status` and `exit_code` then count as one name.
   */
  add(name: Sought, value: string, word: string | undefined, isMarked: boolean): void {
    const slot = name === "id" || isMarked ? name : "verdict";
    if (!this.inFreeText) this.#take({ name, text: name === "id" ? (word ?? "") : value });
    else if (!this.#given.has(slot)) this.#likely.set(slot, word === undefined ? undefined : { name, text: word });
  }

  finish(): Field[] {
    this.#takeLikely();
    return this.#fields;
  }

  #take(field: Field): void {
    this.#fields.push(field);
    this.#given.add(field.name);
    if (field.name !== "id") this.#given.add("verdict");
  }

  #takeLikely(): void {
    for (const field of this.#likely.values()) if (field !== undefined) this.#take(field);
    this.#likely.clear();
  }
}

/** Finds a text that is one word, in any quotes or brackets, or that begins with FAILURE. */
function findStatusWord(text: string): string | undefined {
  const [whole = "", word] = /^[^\w{]{0,8}(FAILURE)\b/.exec(text) ?? /^\W{0,8}([a-z]+)\W{0,8}$/i.exec(text) ?? [];
  return looksUnexpanded(whole) ? undefined : word;
}

/** Finds the fields `status`, `exit_code` and `id`, as far as they are legible. A value may have text after it. */
export function salvageFields(sent: string): Field[] {
  const text = unwrap(sent);
  const statusWord = findStatusWord(text);
  if (statusWord !== undefined) return [{ name: "status", text: statusWord }];
  const first = findFirstKey(text);
  if (first === undefined) return [];

  const finder = new KeyFinder(text);
  const hasBraces = text.slice(0, first.key.end).includes("{");
  const found: Field[][] = [];
  let object = new ObjectFields(first.inFreeText);
  for (let key: Key | undefined = first.key; key !== undefined;) {
    if (finder.beginsNextObject(key, object.inFreeText)) {
      found.push(object.finish());
      object = new ObjectFields(false);
    }
    const name = findVerdictField(key.name) ?? findFieldName(key.name);
    const isSought = name === "status" || name === "exit_code" || name === "id";
    if (!isSought) object.addText(name);
    const next = finder.findNext(key, object.inFreeText);
    if (isSought) {
      const end = next === undefined ? text.length : next.start + next.closing.length;
      const value = text.slice(key.end, Math.min(end, key.end + VALUE_LIMIT_CHARACTERS));
      const word = name === "id" ? extractId(value, hasBraces && next === undefined) : LONE_WORD.exec(value)?.[1];
      object.add(name, value, word, first.key.quote !== "" && !finder.hasPastedPiece);
    }
    key = next;
  }
  return [...found, object.finish()].flat();
}

/** Finds the short fields with which a JSON object or a form ends, for a body whose middle was not kept. */
export function salvageTrailingFields(ending: string): Field[] {
  const members = /(?:,\s*"[\w-]+"\s*:\s*(?:"(?:[^"\\]|\\.)*"|[\w.+-]+)\s*)+\}\s*$/.exec(ending)?.[0];
  if (members !== undefined) return salvageFields(`{${members.slice(1)}`);
  const pairs = /(?:&[\w-]+=[^&\s"]*)+\s*$/.exec(ending)?.[0];
  return [...new URLSearchParams(pairs?.trim())].map(([name, text]) => ({ name, text }));
}
