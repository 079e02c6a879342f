// Finds the mistakes that would waste a boot in userdata for cloud-init: in a cloud-config, and in each MIME part.
import { isAlias, isMap, isScalar, isSeq, visit, type Document } from "yaml";
import { quote } from "../text/sanitize.js";
import { findPartType, hasWindowsHeader, refuseMisplacedHeader, refuseWrapped } from "./kind.js";
import type { Part } from "./mime.js";
import { findRebootDelay, ignoresErrors, readShebang, warnOfErrexit } from "./shell-script.js";
import { findLineNumber, gunzip, unifyLineEnds, UNPACKED_LIMIT_BYTES } from "./text.js";
import { alreadyWrapped, invalidUserdata, WRAPPER_MARK, type Warning } from "./wrapping.js";
import { readYaml, YAML_LIMIT_CHARACTERS } from "./yaml.js";

const DUPLICATES_TOLD = 5;

/** A text, and how to speak of it. */
export interface Source {
  readonly text: string;
  /** Begins a sentence, such as "The userdata". */
  readonly subject: string;
  /** How many lines of the user's file came before the text. */
  readonly skippedLines: number;
}

/** Gives nothing for a document that is too large to judge. */
function parseOrRefuse({ text, subject, skippedLines }: Source, root: "map" | "list"): Document.Parsed | undefined {
  const { document, mistake } = readYaml(text);
  const refuse = (line: number, column: number, what: string) =>
    invalidUserdata(
      "invalid_yaml",
      `${subject} is not YAML that cloud-init can read. At line ${skippedLines + line}, column ${column}, ${what}.`,
      /\{\{|[{]%|%\{/.test(text)
        ? "Correct that line. If it is a template, render it first, or make ## template: jinja its first line."
        : "Correct that line, or the one before it.",
    );
  if (mistake !== undefined) throw refuse(mistake.line, mistake.column, mistake.what);
  const contents = document?.contents ?? null;
  const isEmpty = contents === null || (isScalar(contents) && contents.value === null);
  if (isEmpty || (root === "map" ? isMap(contents) : isSeq(contents))) return document;
  throw refuse(findLineNumber(text, contents.range[0]), 1, `a ${root === "map" ? "map of keys" : "list"} should begin`);
}

function warnOfDuplicates(document: Document.Parsed, { text, subject, skippedLines }: Source): Warning[] {
  const repeated: [name: string, offset: number][] = [];
  visit(document, {
    Map(_, map) {
      const seen = new Set<unknown>();
      for (const { key } of map.items) {
        if (!isScalar(key) || key.source === "<<") continue;
        if (seen.has(key.value)) repeated.push([key.source ?? "", key.range?.[0] ?? 0]);
        seen.add(key.value);
      }
    },
  });
  return repeated.slice(0, DUPLICATES_TOLD).map(([name, offset]) => ({
    code: "duplicate_key",
    detail: `${subject} has the key ${quote(name)} again on line ${skippedLines + findLineNumber(text, offset)}, so its first value is lost.`,
  }));
}

/** Builds the script that cloud-init makes of a list of commands. Of a key that stands twice, the last counts. */
function extractScript(document: Document.Parsed, name: string): string {
  const resolve = (node: unknown) => (isAlias(node) ? node.resolve(document) : node);
  const pairs = isMap(document.contents) ? document.contents.items : [];
  const list = resolve(pairs.findLast(({ key }) => isScalar(key) && key.value === name)?.value);
  const toText = (node: unknown) => (isScalar(node) ? (node.source ?? "") : ":");
  // A list's words are quoted, and so hold no second command.
  const toLine = (node: unknown) =>
    isSeq(node) ? node.items.map(toText).join(" ").replace(/[;\n]/g, " ") : toText(node);
  return isSeq(list) ? list.items.map(toLine).join("\n") : "";
}

export interface PartFindings {
  readonly warnings: readonly Warning[];
  readonly rebootDelaySeconds: number;
}

export function checkCloudConfig(source: Source): PartFindings & { document?: Document.Parsed } {
  const document = parseOrRefuse(source, "map");
  if (document === undefined) return { warnings: [], rebootDelaySeconds: 0 };
  const runcmd = extractScript(document, "runcmd");
  if (`${extractScript(document, "bootcmd")}\n${runcmd}`.split("\n", 5).includes(WRAPPER_MARK)) throw alreadyWrapped();
  const warnings = warnOfDuplicates(document, source);
  if (ignoresErrors(runcmd)) {
    const detail = `${source.subject} has a runcmd of several commands, of which only the last decides. Make set -e its first entry.`;
    warnings.push({ code: "no_errexit", detail });
  }
  return { document, warnings, rebootDelaySeconds: findRebootDelay(runcmd) };
}

const GZIP_TYPE = /^application\/(gzip|x-gzip|x-gunzip|x-compress)/;
const HANDLED_TYPE = /^text\/(cloud-(boothook|config-archive|config-jsonp)|part-handler|x-include(-once)?-url)$/;
const NO_FINDINGS: PartFindings = { warnings: [], rebootDelaySeconds: 0 };

function checkScript({ text, subject }: Source): PartFindings {
  const [firstLine = ""] = text.split("\n", 1);
  const warnings = firstLine.startsWith("#!") ? warnOfErrexit(subject, text, readShebang(firstLine)) : [];
  return { warnings, rebootDelaySeconds: findRebootDelay(text) };
}

/** What a template renders to needs a header too. Directives may stand before it, or choose it. */
function checkTemplate({ text, subject, skippedLines }: Source): PartFindings {
  const rendered = text.trimStart().replace(/^.*\n/, "");
  const isKnown = findPartType(rendered) !== undefined || /^(\{|$)/.test(rendered.trimStart());
  if (isKnown) return NO_FINDINGS;
  const detail = `${subject} is a template with no #cloud-config or #! on line ${skippedLines + 2}, so cloud-init would ignore it.`;
  throw invalidUserdata("misplaced_header", detail, "Put that header right below ## template: jinja.");
}

function checkPart(declaredType: string, source: Source): PartFindings {
  const { text, subject, skippedLines } = source;
  refuseWrapped(text);
  if (hasWindowsHeader(text)) {
    const detail = `${subject} is for cloudbase-init, which would not run the part that reports.`;
    throw invalidUserdata(
      "unsupported_kind",
      detail,
      "Wrap the Windows script alone, and put the answer into your MIME.",
    );
  }
  // For these types, cloud-init goes by the first line.
  const isOpen = ["text/plain", "text/x-not-multipart", "text/x-shellscript"].includes(declaredType);
  const type = (isOpen ? findPartType(text) : undefined) ?? declaredType;
  if (type === "text/cloud-config") return checkCloudConfig(source);
  if (type === "text/jinja2") return checkTemplate(source);
  if (type.startsWith("text/x-shellscript")) return checkScript(source);
  if (type === "text/cloud-config-archive") parseOrRefuse(source, "list");
  if (type === "text/plain") refuseMisplacedHeader(text, skippedLines, subject);
  if (type.startsWith("text/") && !HANDLED_TYPE.test(type) && text.trim() !== "") {
    const detail = `${subject} has a type that cloud-init does not know, so the machine will fail. Correct its Content-Type or its first line. A part for another program needs a type under application/.`;
    return { ...NO_FINDINGS, warnings: [{ code: "unhandled_part", detail }] };
  }
  if (!type.startsWith("text/x-include")) return NO_FINDINGS;
  const detail = `${subject} is an #include. If a URL in it cannot be fetched, cloud-init runs no part, and so nothing reports.`;
  return { ...NO_FINDINGS, warnings: [{ code: "include_can_abort", detail }] };
}

interface TextPart {
  readonly type: string;
  readonly source: Source;
}

/** `skippedLines` is null when the parts came as MIME, and are spoken of by their numbers. */
export function readParts(parts: readonly Part[], skippedLines: number | null): TextPart[] {
  let unpackedBytes = 0;
  return parts.map(({ type, fileName, content }, index) => {
    const isPacked = GZIP_TYPE.test(type);
    const bytes = isPacked ? gunzip(content, Math.max(1, UNPACKED_LIMIT_BYTES - unpackedBytes)) : content;
    unpackedBytes += bytes.length;
    const subject =
      skippedLines === null ? `Part ${index + 1}${fileName === null ? "" : `, ${quote(fileName)},`}` : "The userdata";
    const source = { text: unifyLineEnds(bytes.toString()), subject, skippedLines: skippedLines ?? 0 };
    return { type: isPacked ? "text/plain" : type, source };
  });
}

export function checkParts(parts: readonly TextPart[]): PartFindings[] {
  const mayHandleAnyType = parts.some(({ type, source }) =>
    [type, findPartType(source.text)].includes("text/part-handler"),
  );
  let checkedCharacters = 0;
  return parts.map(({ type, source }) => {
    checkedCharacters += source.text.length;
    // The limit on parsing is for all the parts together.
    if (checkedCharacters > YAML_LIMIT_CHARACTERS && parts.length > 1) return NO_FINDINGS;
    const findings = checkPart(type, source);
    return {
      ...findings,
      warnings: findings.warnings.filter(({ code }) => !(mayHandleAnyType && code === "unhandled_part")),
    };
  });
}
