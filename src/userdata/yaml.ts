// Reads YAML as cloud-init does. Its parser, PyYAML, takes some of what the standard forbids and refuses some of what
// it allows, and a document is judged here as it will be there.
import { CST, isAlias, isCollection, isScalar, Lexer, parseDocument, visit, type Document } from "yaml";
import { findColumnNumber, findLineNumber } from "./text.js";

/** Parsing holds up all other userdata, so a text that is larger than any cloud takes is not parsed. */
export const YAML_LIMIT_CHARACTERS = 256 * 1024;
const LEXED_LIMIT_CHARACTERS = 8 * YAML_LIMIT_CHARACTERS;
/** The parser takes some hundreds of bytes for each token. An ordinary document of the largest size has fewer. */
const TOKENS_LIMIT = 150_000;

export interface YamlMistake {
  readonly line: number;
  readonly column: number;
  /** Fixed words, with none of the document's own. */
  readonly what: string;
}

/**
 * The document's offsets are those of the text. With neither field, the text is too large, too deep or too odd to
 * judge.
 */
export interface YamlReading {
  readonly document?: Document.Parsed;
  readonly mistake?: YamlMistake;
}

type Found = [offset: number, what: string];

const NOT_PRINTABLE = /[^\t\n\r -~\x85\xa0-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;
const KNOWN_TAG = /^(!|tag:yaml\.org,2002:(null|bool|int|float|binary|timestamp|omap|pairs|set|str|seq|map|merge))$/;
const QUOTED = String.raw`"[^"\\]*(?:\\[^][^"\\]*)*"|'[^']*(?:''[^']*)*'`;
const STARTS_QUOTED = new RegExp(`^(?:${QUOTED})`);
const FLOW_PIECE = new RegExp(String.raw`(?=["'])(?<=^|[[{,:]\s{0,999})(?:${QUOTED})|(?<=\s)#.*|[[\]{}]`, "g");

const PARSER_ERRORS: Partial<Record<string, string>> = {
  BAD_INDENT: "the indent does not match the lines before it, or a bracket is not closed",
  BAD_DQ_ESCAPE: "a backslash inside double quotes begins no escape",
  BAD_SCALAR_START: "a value begins with a character that needs quotes",
  BLOCK_AS_IMPLICIT_KEY: "a colon and a space stand inside a value, which then needs quotes, or the indent is wrong",
  MISSING_CHAR: "a quote, bracket, colon or dash is missing, or the indent is wrong",
  MULTILINE_IMPLICIT_KEY: "a key has no colon, or the indent is wrong",
  MULTIPLE_DOCS: "a second document begins",
  TAB_AS_INDENT: "a tab is used to indent",
};

interface Lexed {
  /** The first character that PyYAML takes for no token. */
  stray?: Found;
  /** Where the first quote or bracket stands that the lexer found no end of. */
  unclosed?: number;
  /** PyYAML ends an anchor's name at a colon, and so reads on in another way. */
  hasOddAnchor?: boolean;
  isTooDense?: boolean;
}

function lex(text: string): Lexed {
  const lexed: Lexed = {};
  const open: number[] = [];
  let offset = 0;
  let isBlockNext = false;
  let isScalarNext = false;
  let tokens = 0;
  for (const token of new Lexer().lex(text)) {
    if (++tokens > TOKENS_LIMIT) return { isTooDense: true };
    const type: CST.TokenType | null = isScalarNext ? null : CST.tokenType(token);
    if (type === "flow-error-end") break;
    const isQuoted = type === "single-quoted-scalar" || type === "double-quoted-scalar";
    if (isQuoted && STARTS_QUOTED.exec(token)?.[0] !== token) return { ...lexed, unclosed: open[0] ?? offset };
    const mayHoldTabs = isQuoted || type === "comment" || (isScalarNext && isBlockNext);
    if (!mayHoldTabs && token.includes("\t"))
      lexed.stray ??= [offset + token.indexOf("\t"), "there is a tab, where only spaces may be"];
    if (isScalarNext && open.length > 0 && token.includes("?", 1))
      lexed.stray ??= [offset + token.indexOf("?", 1), "a value inside brackets has a ?, and so needs quotes"];
    if (type === "anchor" && /^&[\w-]+:/.test(token)) lexed.hasOddAnchor = true;
    if (type === "flow-seq-start" || type === "flow-map-start") open.push(offset);
    if (type === "flow-seq-end" || type === "flow-map-end") open.pop();
    if (type === "block-scalar-header" || isScalarNext) isBlockNext = !isScalarNext;
    isScalarNext = type === "scalar";
    if (type !== "scalar" && type !== "doc-mode") offset += token.length;
  }
  return { ...lexed, unclosed: open[0] };
}

/** Puts the quoted text or bracketed list at `start` on one line, with its length kept. Nothing if it has no end. */
function joinLines(text: string, start: number): string | undefined {
  let rest = text.slice(start);
  let depth = 0;
  for (const { 0: piece, index } of rest.matchAll(FLOW_PIECE)) {
    if (index > 0 && depth === 0) return undefined;
    if (piece === "[" || piece === "{") depth++;
    if (piece === "]" || piece === "}") depth--;
    if (depth > 0) continue;
    const end = index + piece.length;
    const joined = rest
      .slice(0, end)
      .replace(FLOW_PIECE, (each) => (each.startsWith("#") ? " ".repeat(each.length) : each))
      .replaceAll("\n", " ");
    rest = joined + rest.slice(end);
    return rest === text.slice(start) ? undefined : text.slice(0, start) + rest;
  }
  return undefined;
}

/** Finds what parses, but cannot be made into Python's values. */
function findUnloadable(document: Document.Parsed): Found | undefined {
  const anchors = new Set<string>();
  let found: Found | undefined;
  visit(document, {
    Node(key, node) {
      const report = (what: string) => void (found ??= [node.range?.[0] ?? 0, what]);
      if (isAlias(node)) {
        if (!anchors.has(node.source)) report("a value begins with *, but no anchor has that name, so it needs quotes");
        return;
      }
      if (node.anchor !== undefined && anchors.has(node.anchor)) report("an anchor is defined twice");
      if (node.anchor !== undefined) anchors.add(node.anchor);
      if (node.tag !== undefined && !KNOWN_TAG.test(node.tag)) report("a value begins with !, and so needs quotes");
      if (key === "key" && isScalar(node) && node.type === "PLAIN" && node.source === "" && !node.anchor && !node.tag)
        report("a colon has no key");
      if (key === "key" && isCollection(node)) report("a list or map is used as a key, as with an unrendered {{ … }}");
      if (key !== "key" && isScalar(node) && node.type === "PLAIN" && node.source === "=")
        report("a lone = needs quotes");
    },
  });
  return found;
}

/** The parser makes an Error for each mistake, and the stack traces of a text full of them would fill a small heap. */
function parseWithoutStacks(text: string): Document.Parsed {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return parseDocument(text, { version: "1.1", uniqueKeys: false, prettyErrors: false });
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

export function readYaml(text: string): YamlReading {
  if (text.length > YAML_LIMIT_CHARACTERS) return {};
  const refuse = ([offset, what]: Found) => ({
    mistake: { line: findLineNumber(text, offset), column: findColumnNumber(text, offset), what },
  });
  const unprintable = text.search(NOT_PRINTABLE);
  if (unprintable !== -1) return refuse([unprintable, "there is a control character"]);

  // PyYAML takes a lone dash in brackets for text, and asks for no indent on the later lines of a quoted text or a
  // bracketed list. The text is brought into line with the standard in ways that move no offset.
  let joined = text.replace(/-(?=[,\]}])/g, "_");
  for (let lexed = 0; ; lexed += text.length) {
    if (lexed > LEXED_LIMIT_CHARACTERS) return {};
    const { stray, unclosed, hasOddAnchor, isTooDense } = lex(joined);
    if (hasOddAnchor || isTooDense) return {};
    if (stray !== undefined && stray[0] < (unclosed ?? Infinity)) return refuse(stray);
    if (unclosed === undefined) break;
    const next = joinLines(joined, unclosed);
    if (next === undefined) return refuse([unclosed, "a quote or bracket is not closed"]);
    joined = next;
  }

  const document = parseWithoutStacks(joined);
  if (document.errors.some(({ code }) => code === "RESOURCE_EXHAUSTION")) return {};
  // PyYAML lets a block of text begin on the line below its key, with no indent.
  if (document.errors.length > 0 && /: *\n *[|>][-+]? *\n/.test(text)) return {};
  // PyYAML also takes a comment with no space before it.
  const error = document.errors.find(({ code, pos }) => !(code === "MISSING_CHAR" && joined[pos[0]] === "#"));
  if (error !== undefined) return refuse([error.pos[0], PARSER_ERRORS[error.code] ?? "this does not belong here"]);
  const unloadable = findUnloadable(document);
  return unloadable === undefined ? { document } : refuse(unloadable);
}
