// The pieces that the reference pages are made of.

export const code = (text) => `\`${text}\``;

/** Help is plain text, in which Markdown would take some characters for its own. */
export const escapeText = (help) => help.replace(/[<*\\$]/g, "\\$&");

export function renderTable(heads, rows) {
  if (rows.length === 0) return "";
  const lines = [heads, heads.map(() => "---"), ...rows];
  return lines.map((cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`).join("\n");
}

/** `source` is where the page's facts are kept, for whoever wants to change one. */
export function renderPage(title, source, blocks) {
  const notice = `<!-- Generated from ${source} by \`npm run docs\`. -->`;
  return [notice, `# ${title}`, ...blocks.flat(Infinity).filter(Boolean)].join("\n\n");
}
