// The mistakes in a cloud-config that would waste a boot.
import { isAlias, isMap, isScalar, isSeq, visit, type Document } from "yaml";
import { quote } from "../text/sanitize.js";
import { findRebootDelay, passesOverErrors } from "./shell-script.js";
import { lineAt } from "./text.js";
import { alreadyWrapped, unusable, WRAPPER_MARK, type Warning } from "./wrapping.js";
import { readYaml } from "./yaml.js";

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
export function parseOrRefuse(
  { text, subject, skippedLines }: Source,
  root: "map" | "list",
): Document.Parsed | undefined {
  const { document, mistake } = readYaml(text);
  const refuse = (line: number, column: number, what: string) =>
    unusable(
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
  throw refuse(lineAt(text, contents.range[0]), 1, `a ${root === "map" ? "map of keys" : "list"} should begin`);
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
    detail: `${subject} has the key ${quote(name)} again on line ${skippedLines + lineAt(text, offset)}, so its first value is lost.`,
  }));
}

/** The script that cloud-init makes of a list of commands. Of a key that stands twice, the last counts. */
function scriptIn(document: Document.Parsed, name: string): string {
  const resolve = (node: unknown) => (isAlias(node) ? node.resolve(document) : node);
  const pairs = isMap(document.contents) ? document.contents.items : [];
  const list = resolve(pairs.findLast(({ key }) => isScalar(key) && key.value === name)?.value);
  const textOf = (node: unknown) => (isScalar(node) ? (node.source ?? "") : ":");
  // A list's words are quoted, and so hold no second command.
  const lineOf = (node: unknown) =>
    isSeq(node) ? node.items.map(textOf).join(" ").replace(/[;\n]/g, " ") : textOf(node);
  return isSeq(list) ? list.items.map(lineOf).join("\n") : "";
}

export interface Findings {
  readonly warnings: readonly Warning[];
  readonly rebootDelaySeconds: number;
}

export function checkCloudConfig(source: Source): Findings & { document?: Document.Parsed } {
  const document = parseOrRefuse(source, "map");
  if (document === undefined) return { warnings: [], rebootDelaySeconds: 0 };
  const runcmd = scriptIn(document, "runcmd");
  if (`${scriptIn(document, "bootcmd")}\n${runcmd}`.split("\n", 5).includes(WRAPPER_MARK)) throw alreadyWrapped();
  const warnings = warnOfDuplicates(document, source);
  if (passesOverErrors(runcmd)) {
    const detail = `${source.subject} has a runcmd of several commands, of which only the last decides. Make set -e its first entry.`;
    warnings.push({ code: "no_errexit", detail });
  }
  return { document, warnings, rebootDelaySeconds: findRebootDelay(runcmd) };
}
