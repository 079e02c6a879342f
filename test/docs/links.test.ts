import { existsSync, readdirSync, readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { marked } from "marked";
import { projectPath } from "../support/files.js";

const root = pathToFileURL(projectPath());
const manual = readdirSync(new URL("docs", root), { recursive: true }).flatMap((name) =>
  name.endsWith(".md") ? `docs/${name}` : [],
);

function partsOf(page: URL) {
  const [links, anchors] = [[] as string[], [] as string[]];
  void marked.walkTokens(marked.lexer(readFileSync(page, "utf8")), (token) => {
    if (token.type === "link" || token.type === "image") links.push(token.href);
    if (token.type === "heading")
      anchors.push(
        `#${token.text
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-")}`,
      );
  });
  return { links, anchors };
}

it.each(["README.md", "CHANGELOG.md", ...manual])("%s links only to files and headings that exist", (name) => {
  const page = new URL(name, root);
  const broken = partsOf(page).links.filter((link) => {
    const target = new URL(link, page);
    if (target.protocol !== "file:") return false;
    return !existsSync(target) || (target.hash !== "" && !partsOf(target).anchors.includes(target.hash));
  });
  expect(broken).toEqual([]);
});

it("the README lists every page of the manual", () => {
  expect(partsOf(new URL("README.md", root)).links).toEqual(expect.arrayContaining(manual));
});
