// Each guarantee in the manual names a test. That test must exist under just that title, and must not be skipped.
import { projectText } from "../support/files.js";
import { importNatively } from "../support/native.js";

const { default: ts } = await importNatively("typescript");

const [, , ...rows] = /^\|[^]*?\n\n/m.exec(projectText("docs/guarantees.md"))[0].trim().split("\n");
const cellsOf = (row: string) =>
  row
    .split("|")
    .slice(1, -1)
    .map((cell) => cell.trim());

/** Of the tests that a file always declares, alone and after their group's. A title ends where it begins to vary. */
function titlesIn(source: string) {
  const titles: string[] = [];
  function visit(node, group?: string) {
    if (ts.isCallExpression(node) && node.arguments.length > 1) {
      const [callee, [first]] = [node.expression.getText(), node.arguments];
      const title = (first.head ?? first).text?.replace(/[ (,=]*(%.*)?$/, "");
      if (/^x(it|describe)\b|\.(skip|failing)\b/.test(callee)) return;
      if (callee.startsWith("describe")) group = title;
      if (/^it\b/.test(callee)) titles.push(title, `${group} ${title}`);
    }
    ts.forEachChild(node, (child) => visit(child, group));
  }
  visit(ts.createSourceFile("test.ts", source, ts.ScriptTarget.Latest, true));
  return titles;
}

it("takes no comment, group or skipped test for a test", () => {
  const source = `// it("a", run)
    describe("b", () => { it.skip("c", run); (slow ? it : it.skip)("d", run); it.each([1])("e, for %s", run); });
    describe.skip("f", () => it("g", run));`;
  expect(titlesIn(source)).toEqual(["e, for", "b e, for"]);
});

it.each(rows.map(cellsOf))("%s: %s has the test", (_, file, title) => {
  expect(titlesIn(projectText(`test/${file.replaceAll("`", "")}`))).toContain(title);
});
