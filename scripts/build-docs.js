// Renders the page that every error's `type` links to. It needs nothing from outside: the server may have no internet.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { Marked } from "marked";

const STYLE = `
:root { color-scheme: light dark; --tint: #8882; --accent: light-dark(#0b57d0, #8ab4f8); }
body { max-width: 48rem; margin: 0 auto; padding: 1rem 1rem 70vh; font: 1rem/1.55 system-ui, sans-serif; }
h2 { margin-top: 2.5rem; border-bottom: 1px solid var(--tint); }
h3 { margin: 2rem -0.5rem 0; padding: 0.25rem 0.5rem; font-family: ui-monospace, monospace; scroll-margin-top: 1rem; }
h3:target { background: var(--tint); box-shadow: inset 3px 0 var(--accent); }
a { color: var(--accent); }
code { padding: 0.1em 0.25em; border-radius: 3px; background: var(--tint); font: 0.9em ui-monospace, monospace; }
p code { overflow-wrap: anywhere; }
pre { padding: 0.75rem; border-radius: 3px; background: var(--tint); overflow-x: auto; }
pre code { padding: 0; background: none; }
table { display: block; border-collapse: collapse; overflow-x: auto; }
th, td { padding: 0.35rem 0.75rem 0.35rem 0; border-bottom: 1px solid var(--tint); text-align: left; vertical-align: top; }
`;

/** A heading's anchor is as on GitHub, which leaves a code as it is. */
const markdown = new Marked({
  renderer: {
    heading({ depth, text, tokens }) {
      const id = text.toLowerCase().replace(/\W+/g, "-");
      return `<h${depth} id="${id}">${this.parser.parseInline(tokens)}</h${depth}>\n`;
    },
  },
});

export function buildDocs() {
  const page = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Refusals and errors - waitcond</title>
<style>${STYLE}</style>
<main>
${markdown.parse(readFileSync("docs/refusals.md", "utf8"))}</main>
</html>
`;
  mkdirSync("dist/docs", { recursive: true });
  writeFileSync("dist/docs/refusals.html", page);
}
