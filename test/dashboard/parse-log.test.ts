import fc from "fast-check";
import { appendOutput, emptyLog, KEPT_LINES, splitColours } from "../../src/dashboard/machine/parse-log.js";

const ESC = "\u001b";
const SEED = Number(process.env.SEED ?? 1);
const read = (...pieces: string[]) => pieces.reduce((log, piece) => appendOutput(log, piece), emptyLog).lines;

const parts = [
  "a",
  "é ",
  "\n",
  "\r",
  "\r\n",
  "\t",
  "\b",
  "\u202e",
  "\u009b",
  ESC,
  `${ESC}[`,
  `${ESC}[31m`,
  `${ESC}[1m`,
  `${ESC}[m`,
  `${ESC}[38;5;9m`,
  `${ESC}[K`,
  `${ESC}(B`,
  `${ESC}]0;t\u0007`,
];
const pieces = fc.array(fc.array(fc.constantFrom(...parts)).map((some) => some.join("")));

describe("a log's lines", () => {
  it("are the same wherever the pieces end", () => {
    fc.assert(
      fc.property(pieces, (all) => expect(read(...all.join(""))).toEqual(read(all.join("")))),
      { seed: SEED },
    );
  });

  it("hold no control code but tabs, and colouring changes none of their text", () => {
    fc.assert(
      fc.property(pieces, (all) => {
        for (const line of read(...all)) {
          expect(line.text.replaceAll("\t", "")).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
          expect(
            splitColours(line)
              .map(({ text }) => text)
              .join(""),
          ).toBe(line.text);
        }
      }),
      { seed: SEED },
    );
  });

  it("keep their numbers when the oldest are let go", () => {
    const lines = read("x\n".repeat(KEPT_LINES), "y\nz");
    expect([lines.length, lines[0].number, lines.at(-1).number]).toEqual([KEPT_LINES, 3, KEPT_LINES + 2]);
  });

  it("stay bounded when a line never ends", () => {
    const lines = read(...Array(200).fill(".".repeat(60_000)));
    expect(lines.reduce((sum, { raw }) => sum + raw.length, 0)).toBeLessThan(4_100_000);
  });

  it("join nothing across a gap, and add up gaps that follow each other", () => {
    const log = appendOutput(appendOutput(appendOutput(emptyLog, `${ESC}[31mhalf`), "", 5), "rest\n", 7);
    expect(log.lines.map((line) => [line.dropped, splitColours(line)])).toEqual([
      [0, [{ text: "half", classes: "ansi-red" }]],
      [12, [{ text: "rest", classes: "" }]],
    ]);
  });
});
