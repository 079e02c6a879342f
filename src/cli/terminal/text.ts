// All text for people passes through here, which is what keeps senders' control codes from the terminal.
import { styleText } from "node:util";
import { printable } from "../../text/sanitize.js";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

export type Span = string | { text: string; style: Style };
export type Line = Span | readonly Span[];

export const styled = (style: Style, text: string): Span => ({ text, style });
export const bold = (text: string) => styled("bold", text);
export const dim = (text: string) => styled("dim", text);

export const toSpans = (line: Line): Span[] => [line].flat();
export const toPrintableText = (span: Span) => printable(typeof span === "string" ? span : span.text);

/** Tells whether the stream is a terminal that can move its cursor. */
export const isScreen = (stream: NodeJS.WriteStream) => stream.isTTY && process.env.TERM !== "dumb";

export function render(line: Line, stream: NodeJS.WriteStream): string {
  const inColour = isScreen(stream) && !process.env.NO_COLOR;
  const paint = (span: Span) =>
    inColour && typeof span !== "string" && span.text !== ""
      ? styleText(span.style, toPrintableText(span), { validateStream: false })
      : toPrintableText(span);
  return toSpans(line).map(paint).join("").trimEnd();
}

export function print(lines: readonly Line[], stream: NodeJS.WriteStream = process.stdout): void {
  if (lines.length > 0) stream.write(lines.map((line) => `${render(line, stream)}\n`).join(""));
}

/** Prints a word for the person at the keyboard, which a pipe does not get. */
export function printRemark(text: string): void {
  print([dim(text)], process.stderr);
}

/** Splits text of several lines, such as a log. */
export function splitLines(text: string): string[] {
  return text
    .trimEnd()
    .replaceAll("\t", "    ")
    .split(/\r\n|[\r\n]/);
}
