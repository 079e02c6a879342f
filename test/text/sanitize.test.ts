import { formatJson } from "../../src/text/json.js";
import { maskPiece, oneLine, printable, shortenId } from "../../src/text/sanitize.js";

const ESC = "\u001b";

describe.each([
  ["printable", printable],
  ["oneLine", (text: string) => oneLine(text, 100)],
])("%s", (_, clean) => {
  it.each([
    ["a colour", `a${ESC}[1;31mb${ESC}[m`],
    ["an erased line and a hidden cursor", `a${ESC}[K${ESC}[?25lb`],
    ["a title", `a${ESC}]0;root@web-1: ~\u0007b`],
    ["a link, but not its text", `${ESC}]8;;https://a.example/${ESC}\\a${ESC}]8;;${ESC}\\b`],
    ["what tput sgr0 writes", `a${ESC}(B${ESC}[mb`],
    ["what it writes for the Linux console", `a${ESC}[m\u000fb`],
  ])("drops %s", (_, text) => expect(clean(text)).toBe("ab"));

  it.each([
    ["a title with no end", `${ESC}]0;disk full`, "\\u001b]0;disk full"],
    ["a sequence that appears once another is dropped", `${ESC}${ESC}[m[2J`, "\\u001b[2J"],
    ["a C1 code, with the text after it", `${ESC}[m\u009b2J`, "\\u009b2J"],
    ["other control codes", "a\b\u202e", "a\\u0008\\u202e"],
  ])("spells out %s", (_, text, shown) => expect(clean(text)).toBe(shown));

  it("takes linear time on sequences that never end", () => {
    const repeat = (unit: string) => unit.repeat(2 ** 18 / unit.length);
    const texts = [...["]", "]a", "[", "[1;", "P", " "].map((rest) => repeat(ESC + rest)), `${ESC}[${repeat("1;")}`];
    const before = process.cpuUsage();
    for (const text of texts) clean(text);
    // A search that began anew at each ESC would take minutes.
    expect(process.cpuUsage(before).user / 1e6).toBeLessThan(5);
  });
});

it("JSON for a terminal keeps every control code, as an escape", () => {
  const data = { log: `${ESC}[31m\u009b2J\u202e` };
  expect(formatJson(data)).toMatch(/^[ -~]+$/);
  expect(JSON.parse(formatJson(data))).toEqual(data);
});

it("masks a token that follows a key with nothing between, wherever the text is cut after the key", () => {
  const [key, token] = ["wck_0123456789", "eyJhbGciOiJ9.claims.signature"];
  for (let at = 0; at <= token.length; at++) {
    const first = maskPiece("", key + token.slice(0, at));
    expect(first.text + maskPiece(first.carry, `${token.slice(at)} end`).text).toBe("[key] end");
  }
});

it("keeps both ends of a long id, and no half of a character", () => {
  expect(shortenId("a-long-stack-name-server-12", 20)).toBe("a-long-...-server-12");
  expect(shortenId("😀".repeat(30), 22).isWellFormed()).toBe(true);
});
