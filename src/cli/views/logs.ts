// Shows machines' output as it comes, and says why there is none.
import { once } from "node:events";
import type { Feed, HandleSummary, Machine } from "../../client/index.js";
import { formatCount, spokenId } from "../../text/wording.js";
import { isForPrograms, printEach, type OutputFlags } from "../output.js";
import { LineAssembler, type OutputLine } from "../terminal/line-assembler.js";
import { measureLine } from "../terminal/table.js";
import { dim, print, styled, type Line, type Span } from "../terminal/text.js";

type Piece = Feed["output"][number];

const SWEEP_MS = 500;
/** A longer id is shown whole, but the others are not padded to it. */
const WIDEST_PADDING_COLUMNS = 32;

export class LogDisplay {
  readonly #assembler = new LineAssembler();
  readonly #timer = setInterval(() => this.#printLines(this.#assembler.takeOverdue(performance.now())), SWEEP_MS);
  #firstId: string | undefined;
  #hasSeveral = false;
  #idColumns = 0;

  constructor(private readonly flags: OutputFlags) {}

  /** Lines get a prefix from the moment at which a second machine is known, or due. */
  noteMachines(ids: readonly string[], { count }: Pick<HandleSummary, "count"> = { count: 1 }): void {
    for (const id of ids) {
      this.#firstId ??= id;
      this.#hasSeveral ||= id !== this.#firstId;
      this.#idColumns = Math.max(this.#idColumns, Math.min(measureLine(id), WIDEST_PADDING_COLUMNS));
    }
    this.#hasSeveral ||= count > 1;
  }

  /** Resolves when the reader has taken it, so that a slow reader slows the requests and nothing piles up. */
  async print(pieces: readonly Piece[], generation: number): Promise<void> {
    if (isForPrograms(this.flags)) for (const piece of pieces) this.#printForPrograms(piece, generation);
    else {
      this.noteMachines(pieces.map(({ id }) => id));
      print(pieces.flatMap((piece) => this.#renderPiece(piece)));
    }
    if (process.stdout.writableNeedDrain) await once(process.stdout, "drain");
  }

  /** Prints the unfinished lines, since no more of them will come. */
  endLines(): void {
    this.#printLines(this.#assembler.endAll());
  }

  close(): void {
    clearInterval(this.#timer);
    this.endLines();
  }

  #printForPrograms(piece: Piece, generation: number): void {
    // A piece may end in the middle of a line, where the newline after a field would break it.
    if (this.flags.field === "text" && !process.stdout.isTTY) process.stdout.write(piece.text);
    else printEach(this.flags, { ...piece, generation }, () => []);
  }

  #renderPiece({ id, text, dropped }: Piece): Line[] {
    const beforeGap = dropped === 0 ? [] : this.#assembler.end(id);
    const note = `[${formatCount(dropped)} ${dropped === 1 ? "byte was" : "bytes were"} dropped]`;
    return [
      ...beforeGap.map((line) => this.#renderLine(line)),
      ...(dropped === 0 ? [] : [[...this.#renderPrefix(id), styled("yellow", note)]]),
      ...this.#assembler.add(id, text, performance.now()).map((line) => this.#renderLine(line)),
    ];
  }

  #printLines(lines: readonly OutputLine[]): void {
    print(lines.map((line) => this.#renderLine(line)));
  }

  #renderLine({ id, text, isUnfinished }: OutputLine): Line {
    return [...this.#renderPrefix(id), text, dim(isUnfinished ? " …" : "")];
  }

  #renderPrefix(id: string): Span[] {
    if (!this.#hasSeveral) return [];
    return [styled("cyan", id), " ".repeat(Math.max(this.#idColumns - measureLine(id), 0)), dim(" | ")];
  }
}

/** `heard` is some of the machines that have reached the handle, or with `id` just that one. */
export function explainNoOutput(name: string, id: string | undefined, heard: readonly Machine[]): string {
  if (heard.length === 0) return `${name} has not heard from ${id === undefined ? "any machine" : spokenId(id)}.`;
  const none = `${name} has no output${id === undefined ? "" : ` from ${spokenId(id)}`}.`;
  if (!heard.some(({ beats }) => beats))
    return `${none} Only signals have come. Userdata that "waitcond userdata" has wrapped sends its output too.`;
  if (heard.some(({ state }) => state === "succeeded"))
    return `${none} That of a good boot is deleted ten minutes after it, unless it was wrapped with --logs keep.`;
  return `${none} Nothing was printed, or live output is off: by --logs in the userdata, or on the server.`;
}
