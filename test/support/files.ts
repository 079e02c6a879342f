// The project's own files, as tests read them.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** `file` is relative to the project's root. */
export const projectPath = (file = "") => fileURLToPath(new URL(`../../${file}`, import.meta.url));
export const projectText = (file: string) => readFileSync(projectPath(file), "utf8");

/** The code blocks of a Markdown page, under the heading that they follow. */
export function codeBlocks(file: string) {
  const blocks: Record<string, string[]> = {};
  let heading = "";
  for (const [, title, indent, code] of projectText(file).matchAll(/^#+ (.+)$|^( *)```\w*\n([^]*?)^\2```/gm)) {
    if (title === undefined) (blocks[heading] ??= []).push(code.replace(new RegExp(`^${indent}`, "gm"), ""));
    else heading = title;
  }
  return blocks;
}

/** Replaces parts of an example, each of which must be there. */
export function replacing(text: string, changes: Record<string, string>) {
  for (const [from, to] of Object.entries(changes)) {
    expect(text).toContain(from);
    text = text.replaceAll(from, to);
  }
  return text;
}
