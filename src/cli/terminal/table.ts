// Lays out tables and lists of facts to the width of the terminal.
import { eastAsianWidth } from "get-east-asian-width";
import { dim, isScreen, toPrintableText, toSpans, type Line, type Span } from "./text.js";

const GAP = "  ";
/** On a terminal too narrow for this much of a column that is cut, rows wrap instead. */
const LEAST_CUT_COLUMNS = 20;
const UNSEEN = /[\p{Mn}\p{Me}\p{Cf}]/u;

const getScreenColumns = () => (isScreen(process.stdout) && process.stdout.columns) || Infinity;

/** string-width would also join the parts of an emoji, but it takes longer to load than Node takes to start. */
function measureCharacter(character: string): number {
  if (character < "\u0080") return 1;
  if (UNSEEN.test(character)) return 0;
  return eastAsianWidth(character.codePointAt(0) ?? 0);
}

export function measureLine(line: Line): number {
  return Array.from(toSpans(line).map(toPrintableText).join("")).reduce(
    (sum, character) => sum + measureCharacter(character),
    0,
  );
}

function cutToWidth(span: Span, columns: number): Span {
  if (measureLine(span) <= columns) return span;
  let used = 0;
  const kept = Array.from(toPrintableText(span)).filter((character) => (used += measureCharacter(character)) < columns);
  const text = `${kept.join("")}…`;
  return typeof span === "string" ? text : { ...span, text };
}

function measureColumns(rows: readonly (readonly Span[])[]): number[] {
  return (rows[0] ?? []).map((_, index) =>
    rows.reduce((widest, row) => Math.max(widest, measureLine(row[index] ?? "")), 0),
  );
}

const addUpColumns = (widths: number[]) => widths.reduce((sum, width) => sum + width + GAP.length, 0);

/** Puts the cells of the rows in line. The last cell of each may be of any length. */
function alignRows(rows: readonly (readonly Span[])[], lineColumns = Infinity): Line[] {
  const widths = measureColumns(rows.map((row) => row.slice(0, -1)));
  const room = lineColumns - addUpColumns(widths);
  return rows.map((row) =>
    row.flatMap((cell, index) => {
      const width = widths[index];
      if (width === undefined) return cutToWidth(cell, Math.max(room, LEAST_CUT_COLUMNS));
      return [cell, " ".repeat(width - measureLine(cell)) + GAP];
    }),
  );
}

type Columns<Item> = Record<string, (item: Item) => Span>;

/** Cuts one column to the room that the others leave. */
function narrowColumn(rows: Span[][], column: number, lineColumns: number): Span[][] {
  const others = measureColumns(rows).filter((_, index) => index !== column);
  const room = Math.max(lineColumns - addUpColumns(others), LEAST_CUT_COLUMNS);
  return rows.map((row) => row.map((cell, index) => (index === column ? cutToWidth(cell, room) : cell)));
}

/** On a terminal the last column is cut to fit, and before it the one that is named as `long`. A pipe gets them whole. */
export function renderTable<Item>(items: readonly Item[], columns: Columns<Item>, long?: string): Line[] {
  const cells = Object.values(columns);
  const rows = [Object.keys(columns).map(dim), ...items.map((item) => cells.map((cell) => cell(item)))];
  const room = getScreenColumns();
  return alignRows(long === undefined ? rows : narrowColumn(rows, Object.keys(columns).indexOf(long), room), room);
}

/** Breaks at spaces alone, so that a URL or a secret can still be copied. */
function wrapText(text: string, columns: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(" ")) {
    const longer = `${lines.at(-1) ?? ""} ${word}`;
    if (lines.length > 0 && measureLine(longer) <= columns) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines;
}

/**
 * Renders names and values, one pair a line. A pair whose value is null is left out. On a terminal, long values wrap.
 */
export function renderFacts(pairs: Record<string, Span | null>): Line[] {
  const given = Object.entries(pairs).flatMap(([name, value]) => (value === null ? [] : [{ name, value }]));
  const room = getScreenColumns() - Math.max(...given.map(({ name }) => name.length)) - 2 * GAP.length;
  const splitValue = (value: Span) => (typeof value === "string" ? wrapText(value, room) : [value]);
  return alignRows(
    given.flatMap(({ name, value }) => splitValue(value).map((part, at) => ["", dim(at ? "" : name), part])),
  );
}
