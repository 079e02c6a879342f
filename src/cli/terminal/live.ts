import { isScreen, render, type Line } from "./text.js";

const CSI = "\u001b[";

/** Lines that scroll, above lines that are redrawn in place. Anything but a terminal gets just the first kind. */
export class LiveScreen {
  readonly isLive: boolean;
  #status: readonly Line[] = [];
  #drawnRows = 0;

  constructor(private readonly stream: NodeJS.WriteStream) {
    this.isLive = isScreen(stream);
  }

  print(lines: readonly Line[]): void {
    if (lines.length > 0) this.#draw(lines);
  }

  /** Outages are no part of the output, so they go to standard error. */
  warn(line: Line): void {
    const status = this.#status;
    this.setStatus([]);
    process.stderr.write(`${render(line, process.stderr)}\n`);
    this.setStatus(status);
  }

  setStatus(lines: readonly Line[]): void {
    if (!this.isLive) return;
    this.#status = lines;
    this.#draw([]);
  }

  #draw(scrolling: readonly Line[]): void {
    const text = (lines: readonly Line[]) => lines.map((line) => `${render(line, this.stream)}\n`).join("");
    // The cursor cannot go back above the top of the screen, or count rows that have wrapped.
    const status = this.#status.slice(0, (this.stream.rows || Infinity) - 1);
    const unwrapped = status.length === 0 ? "" : `${CSI}?7l${text(status)}${CSI}?7h`;
    const erase = this.#drawnRows === 0 ? "" : `\r${CSI}${this.#drawnRows}A${CSI}J`;
    this.#drawnRows = status.length;
    this.stream.write(erase + text(scrolling) + unwrapped);
  }
}
