import {
  HELD_LIMIT_CHARACTERS,
  HOLD_MS,
  LINE_LIMIT_CHARACTERS,
  LineAssembler,
} from "../../src/cli/terminal/line-assembler.js";

const ESC = "\u001b";

/** The lines that one machine's pieces give, with its unfinished one. */
function assemble(...pieces: string[]) {
  const assembler = new LineAssembler();
  return [...pieces.flatMap((piece) => assembler.add("a", piece, 0)), ...assembler.endAll()].map(({ text }) => text);
}

describe("output", () => {
  it.each([
    ["blank lines and CRLF", "one\r\n\r\n  two\tend\nthree", ["one", "", "  two    end", "three"]],
    ["a progress bar", `10%\r50%\r100%\r${ESC}[K\r\nnext\n`, ["100%", "next"]],
    ["a spinner", "wait |\b/\b-\bdone\n", ["wait done"]],
    ["colours, a title and a link", `${ESC}[31mred${ESC}[0m${ESC}]0;title\u0007 ${ESC}]8;;x${ESC}\\z\n`, ["red z"]],
    ["other control codes", "\u009b2J\u202e\u0007\n", ["\\u009b2J\\u202e\\u0007"]],
    ["a token", "+ curl eyJhbGciOiJIUzI1NiJ9.e30.abc now\n", ["+ curl [token] now"]],
    ["a sequence that never ends", `text${ESC}[3`, ["text"]],
  ])("with %s gives the same lines wherever it is cut", (_, text, lines) => {
    for (let at = 0; at <= text.length; at++) expect(assemble(text.slice(0, at), text.slice(at))).toEqual(lines);
    expect(assemble(...text)).toEqual(lines);
  });

  it("of different machines never shares a line", () => {
    const assembler = new LineAssembler();
    const pieces = [
      ["a", "one "],
      ["b", "uno "],
      ["a", "two\n"],
      ["b", "dos\n"],
    ];
    expect(pieces.flatMap(([id, text]) => assembler.add(id, text, 0))).toEqual([
      { id: "a", text: "one two" },
      { id: "b", text: "uno dos" },
    ]);
  });
});

describe("an unfinished line", () => {
  it("is given once after a while, and again only if it has changed", () => {
    const assembler = new LineAssembler();
    assembler.add("a", `Continue? ${ESC}[1`, 0);
    assembler.add("b", "Password:", 0);
    expect(assembler.takeOverdue(HOLD_MS - 1)).toEqual([]);
    expect(assembler.takeOverdue(HOLD_MS)).toEqual([
      { id: "a", text: "Continue?", isUnfinished: true },
      { id: "b", text: "Password:", isUnfinished: true },
    ]);
    expect(assembler.takeOverdue(2 * HOLD_MS)).toEqual([]);
    expect(assembler.add("a", "myes\n", 2 * HOLD_MS)).toEqual([{ id: "a", text: "Continue? yes" }]);
    expect(assembler.add("b", "\n", 2 * HOLD_MS)).toEqual([]);
  });

  it("is not put off by a bar that keeps moving, which takes no room however long it moves", () => {
    const assembler = new LineAssembler();
    const given = Array.from({ length: HOLD_MS + 1 }, (_, ms) => assembler.add("a", `\rdownloaded ${ms}`, ms));
    expect(given.flat()).toEqual([]);
    expect(assembler.takeOverdue(HOLD_MS)).toMatchObject([{ text: `downloaded ${HOLD_MS}` }]);
  });

  it("is broken when it is too long, or when all machines together hold too much", () => {
    const longest = "x".repeat(LINE_LIMIT_CHARACTERS);
    expect(assemble(longest, "y", "z\n")).toEqual([`${longest}y`, "z"]);
    const assembler = new LineAssembler();
    const fitting = Math.floor(HELD_LIMIT_CHARACTERS / longest.length);
    const broken = Array.from({ length: fitting + 2 }, (_, number) => assembler.add(`m${number}`, longest, 0));
    expect(broken.flat().map(({ id }) => id)).toEqual(["m0", "m1"]);
  });
});
