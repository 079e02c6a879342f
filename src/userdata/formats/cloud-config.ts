// Adds our installer to a cloud-config as a command. The user's text is added to, and never written anew.
import { isMap, isScalar, isSeq, type Document } from "yaml";
import { escapeUnit } from "../../text/sanitize.js";
import { findColumnNumber } from "../text.js";
import { invalidUserdata } from "../wrapping.js";

/** What YAML 1.1, which cloud-init reads, either forbids in a document or takes for a line break. */
const NEEDS_ESCAPE = /(?![\t\n])[\p{Cc}\u2028\u2029\ufeff\ufffe\uffff]/gu;

/** cloud-init joins a list's commands into one script, so ours gets a subshell, and leaves the others as they are. */
const renderCommand = (installer: string) => `(\n${installer})\n`;

const renderQuoted = (installer: string) => JSON.stringify(renderCommand(installer)).replace(NEEDS_ESCAPE, escapeUnit);

/**
 * Renders an entry of a block list, whose dash has this indent. A block is used where it can be, since people can read
 * it.
 */
function renderEntry(installer: string, indent: string): string {
  if (installer.search(NEEDS_ESCAPE) !== -1) return `- ${renderQuoted(installer)}\n`;
  return `- |\n${renderCommand(installer).replace(/^(?=.)/gm, `${indent}  `)}`;
}

export const renderRuncmd = (installer: string) => `#cloud-config\nruncmd:\n${renderEntry(installer, "")}`;

const cannotAdd = (why: string) =>
  invalidUserdata(
    "wrong_kind",
    `Nothing can be added to this cloud-config: ${why}.`,
    "Leave the format out, to get MIME.",
  );

/**
 * Gives a function that makes the installer the first entry of `bootcmd`, so that their last command still decides.
 * `text` ends with a line end.
 */
export function prepareBootcmd(text: string, document: Document.Parsed | undefined): (installer: string) => string {
  if (document === undefined) throw cannotAdd("it is too large, or cannot be read here");
  const splice = (start: number, end: number, added: string) => text.slice(0, start) + added + text.slice(end);
  const makeIndent = (offset: number) => " ".repeat(findColumnNumber(text, offset) - 1);
  const root = document.contents;
  if (!isMap(root)) {
    if (/^[^#\n]*[^#\s-]/m.test(text)) throw cannotAdd("it has no keys");
    return (installer) => `${text}bootcmd:\n${renderEntry(installer, "")}`;
  }

  const findPair = (name: string) => root.items.findLast(({ key }) => isScalar(key) && key.source === name);
  const pair = findPair("bootcmd");
  if (pair === undefined) {
    if (findPair("<<") !== undefined && text.includes("bootcmd")) throw cannotAdd("its bootcmd may come from a merge");
    if (root.flow) {
      const inside = root.range[0] + 1;
      return (installer) => splice(inside, inside, `"bootcmd": [${renderQuoted(installer)}], `);
    }
    // Not at the end, where a block of text that keeps its blank lines could change. An anchor may precede the key.
    const lineStart = text.lastIndexOf("\n", root.range[0] - 1) + 1;
    const indent = /^ */.exec(text.slice(lineStart))?.[0] ?? "";
    return (installer) => splice(lineStart, lineStart, `${indent}bootcmd:\n${indent}${renderEntry(installer, indent)}`);
  }

  const list = pair.value;
  if (isScalar(list) && list.value === null && list.anchor === undefined && list.tag === undefined) {
    const afterColon = text.indexOf(":", pair.key.range[1]) + 1;
    const [start, end] = list.source === "" ? [afterColon, afterColon] : list.range;
    return (installer) => splice(start, end, ` [${renderQuoted(installer)}] `);
  }
  if (!isSeq(list) || list.anchor !== undefined) throw cannotAdd("its bootcmd is not a list of its own");
  const [start] = list.range;
  return list.flow
    ? (installer) => splice(start + 1, start + 1, `${renderQuoted(installer)}, `)
    : (installer) => splice(start, start, renderEntry(installer, makeIndent(start)) + makeIndent(start));
}
