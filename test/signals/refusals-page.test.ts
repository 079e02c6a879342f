import { problemTypes } from "../../src/problems/problem.js";
import { mistakes } from "../../src/signals/json-diagnosis.js";
import { projectText } from "../support/files.js";

const codes = Object.keys(problemTypes).sort();

describe("docs/refusals.md", () => {
  const sections = [...projectText("docs/refusals.md").matchAll(/^### (.+)\n([^]*?)(?=^#|$(?![^]))/gm)];
  const textOf = Object.fromEntries(sections.map(([, code, text]) => [code, text.trim()]));

  it("has one heading for each code, and for nothing else", () => {
    expect(sections.map(([, code]) => code).sort()).toEqual(codes);
  });

  it.each(codes)("gives the HTTP status and a fix for %s", (code) => {
    expect(textOf[code]).toMatch(new RegExp(`^HTTP ${problemTypes[code].status}\\b[^]+\\bFix\\b`));
  });

  it("lists every cause of invalid_json", () => {
    for (const { cause } of Object.values(mistakes)) expect(textOf.invalid_json).toContain(`| \`${cause}\``);
  });
});

describe("the built page", () => {
  const page = projectText("dist/docs/refusals.html");

  it("has an anchor equal to each code", () => {
    expect([...page.matchAll(/<h3 id="(.*?)">/g)].map(([, id]) => id).sort()).toEqual(codes);
  });

  it("loads nothing, and links to no page that the server lacks", () => {
    expect(page).not.toMatch(/<script|<link|\ssrc=|url\(|@import|href="(?!#)/);
  });
});
