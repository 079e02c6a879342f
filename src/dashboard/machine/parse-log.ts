// A machine's output as numbered lines. It comes in pieces that end anywhere, and only its colours are kept of all that
// a terminal would act on.
import Anser from "anser";
import { applyBackspaces, printable } from "../../text/sanitize.js";

export const KEPT_LINES = 20_000;
const KEPT_CHARACTERS = 4_000_000;
/** A line that never ends, such as a row of dots, is broken here. */
const OPEN_LINE_CHARACTERS = 8192;
const CARRIED_CODES = 32;

/* eslint-disable no-control-regex -- these find terminal sequences */
const COLOUR_CODE = /(\u001b\[[\d;]{0,64}m)/;
const RESET = /^\u001b\[0*[;m]/;
/** A progress bar goes back to the line's start, and draws itself again. */
const LINE_START = /\r|\u001b\[[01]?G/;
/** anser reads a colour of 256 or more only with semicolons. */
const COLON_COLOUR = /\u001b\[[34]8:[\d:]{1,20}m/g;
/* eslint-enable no-control-regex */

export interface Line {
  readonly number: number;
  /** As it was sent. */
  readonly raw: string;
  /** As it is shown. */
  readonly text: string;
  /** The text with its colour codes, after those that earlier lines have left in force. */
  readonly coloured: string;
  /** The bytes of output that are missing before it. */
  readonly dropped: number;
}

export interface Log {
  readonly lines: readonly Line[];
  /** The last line, if it has not ended, and the colour codes that were in force before it. */
  readonly open: Line | undefined;
  readonly codes: readonly string[];
}

export const emptyLog: Log = { lines: [], open: undefined, codes: [] };

/** Makes senders' text safe, but keeps its tabs. */
const clean = (text: string) => applyBackspaces(text.replace(/[^\t\b]+/g, printable));

function readLine(raw: string, before: readonly string[]) {
  let codes = before;
  let shown = { text: "", coloured: codes.join("") };
  for (const drawing of raw.replace(COLON_COLOUR, (code) => code.replace(/:+/g, ";")).split(LINE_START)) {
    const drawn = { text: "", coloured: codes.join("") };
    for (const [index, part] of drawing.split(COLOUR_CODE).entries()) {
      const isCode = index % 2 === 1;
      const safe = isCode ? part : clean(part);
      drawn.coloured += safe;
      if (isCode) codes = RESET.test(part) ? [part] : [...codes, part].slice(-CARRIED_CODES);
      else drawn.text += safe;
    }
    if (drawn.text.trim() !== "") shown = drawn;
  }
  return { ...shown, codes };
}

function keepLast(lines: readonly Line[]): readonly Line[] {
  let [from, characters] = [lines.length, 0];
  while (from > 0 && lines.length - from < KEPT_LINES && characters < KEPT_CHARACTERS)
    characters += lines[--from]?.raw.length ?? 0;
  return lines.slice(from);
}

/** Adds the next piece, which comes after `dropped` bytes that are missing. */
export function appendOutput(log: Log, piece: string, dropped = 0): Log {
  if (piece === "" && dropped === 0) return log;
  // What follows a gap belongs to no line and no colour from before it.
  const resumed = dropped === 0 || log.open?.raw === "" ? log.open : undefined;
  const lines = resumed === undefined ? [...log.lines] : log.lines.slice(0, -1);
  const raws = ((resumed?.raw ?? "") + piece).split("\n");
  if ((raws.at(-1) ?? "").length > OPEN_LINE_CHARACTERS) raws.push("");
  let codes = dropped === 0 ? log.codes : [];
  let open: Line | undefined;
  for (const [index, raw] of raws.entries()) {
    const { text, coloured, codes: after } = readLine(raw, codes);
    const missing = index === 0 ? dropped + (resumed?.dropped ?? 0) : 0;
    const line = { number: (lines.at(-1)?.number ?? 0) + 1, raw, text, coloured, dropped: missing };
    if (index < raws.length - 1) codes = after;
    else if (raw === "" && missing === 0) break;
    else open = line;
    lines.push(line);
  }
  return { lines: keepLast(lines), open, codes };
}

const HUES = ["", "red", "green", "yellow", "blue", "magenta", "cyan", ""];
const FIRST_GREY = 232;

/** Gives the nearest of six hues, each of which the page makes legible. Black, white and grey are the usual text's. */
function findHue(colour: string | null, rgb: string | null): string {
  const index = Number(/^ansi-palette-(\d+)$/.exec(colour ?? "")?.[1] ?? FIRST_GREY);
  const cube = index < FIRST_GREY ? [36, 6, 1].map((step) => Math.floor((index - 16) / step) % 6) : undefined;
  const channels = rgb?.split(",").map(Number) ?? cube;
  if (channels === undefined) return HUES.find((hue) => hue !== "" && colour?.endsWith(hue)) ?? "";
  const isLit = (channel: number) => channel > 0.6 * Math.max(...channels);
  return HUES[channels.reduce((bits, channel, at) => bits + (isLit(channel) ? 2 ** at : 0), 0)] ?? "";
}

/** Text is never hidden, and never blinks. */
const DECORATIONS: readonly string[] = ["bold", "italic", "underline"];

/** Gives a line's runs of text, each with its classes. */
export function splitColours({ coloured }: Line): { text: string; classes: string }[] {
  return Anser.ansiToJson(coloured, { use_classes: true, remove_empty: true }).map((run) => {
    const hue = findHue(run.bg, run.bg_truecolor) || findHue(run.fg, run.fg_truecolor);
    const names = [hue, ...run.decorations.filter((decoration) => DECORATIONS.includes(decoration))];
    return { text: run.content, classes: names.flatMap((name) => (name === "" ? [] : `ansi-${name}`)).join(" ") };
  });
}
