// Makes whole, printable lines of machines' output, which comes in pieces that are cut anywhere.
import { applyBackspaces, maskSecrets, printable } from "../../text/sanitize.js";

export interface OutputLine {
  id: string;
  text: string;
  /** Its end has not come yet. It is given again once it has changed. */
  isUnfinished?: true;
}

/** A line whose end has not come. */
interface Unfinished {
  raw: string;
  /** What was last given of it. */
  shown?: string;
  /** When it is to be given as it stands, if it has changed. */
  dueMs?: number;
}

/** A line that has no end after this much is broken. */
export const LINE_LIMIT_CHARACTERS = 16_384;
/** Past this much for all machines together, the lines that have waited longest are broken. */
export const HELD_LIMIT_CHARACTERS = 4_000_000;
/** Long enough for the next piece of a backlog, and short enough that a prompt shows soon. */
export const HOLD_MS = 2000;

/** The beginning of a terminal sequence at the end of a text: a control string such as a title, or a shorter kind. */
// eslint-disable-next-line no-control-regex -- These codes are what it looks for.
const CUT_SEQUENCE = /\u001b(?:[\]PX^_k][^\u0007\u001b]{0,2000}\u001b?|\[[ -?]{0,100}|[ -/]{0,4})$/;

const toText = (raw: string) => maskSecrets(printable(applyBackspaces(raw).replaceAll("\t", "    "))).trimEnd();

/** A progress bar draws itself again after each carriage return. This finds the last drawing that is not blank. */
const findLastDrawing = (raw: string) => raw.split("\r").findLast((drawing) => toText(drawing) !== "") ?? "";

const formatLine = (raw: string) => toText(raw.includes("\r") ? findLastDrawing(raw) : raw);
const formatUnfinished = (raw: string) => formatLine(raw.replace(CUT_SEQUENCE, ""));

/** Splits output that is whole, such as a failure's log. */
export const splitOutput = (text: string) => (text.trim() === "" ? [] : text.trimEnd().split("\n").map(formatLine));

function dropOldDrawings(raw: string): string {
  const at = raw.lastIndexOf("\r");
  return at === -1 ? raw : findLastDrawing(raw.slice(0, at)) + raw.slice(at);
}

/** Keeps each machine's unfinished line apart from the others', within a bound. It is given the time. */
export class LineAssembler {
  /** The one that grew longest ago comes first. */
  readonly #unfinished = new Map<string, Unfinished>();
  #heldCharacters = 0;

  /** Gives the lines that this piece ends. */
  add(id: string, piece: string, nowMs: number): OutputLine[] {
    const before = this.#remove(id);
    const ended = ((before?.raw ?? "") + piece).split("\n");
    // A slice would keep the whole answer that it came from in memory.
    const raw = structuredClone(dropOldDrawings(ended.pop() ?? ""));
    const lines = ended.map((line) => ({ id, text: formatLine(line) }));
    if (raw !== "") {
      const same = ended.length === 0 ? before : undefined;
      this.#unfinished.set(id, { raw, shown: same?.shown, dueMs: same?.dueMs ?? nowMs + HOLD_MS });
      this.#heldCharacters += raw.length;
    }
    const news = lines[0]?.text === before?.shown ? lines.slice(1) : lines;
    return news.concat(raw.length > LINE_LIMIT_CHARACTERS ? this.end(id) : [], this.#makeRoom());
  }

  /** Gives the unfinished lines that have waited long enough, as they stand. */
  takeOverdue(nowMs: number): OutputLine[] {
    const lines: OutputLine[] = [];
    for (const [id, line] of this.#unfinished) {
      if (line.dueMs === undefined || line.dueMs > nowMs) continue;
      const text = formatUnfinished(line.raw);
      line.dueMs = undefined;
      if (text === "" || text === line.shown) continue;
      line.shown = text;
      lines.push({ id, text, isUnfinished: true });
    }
    return lines;
  }

  /** Ends a machine's line where it is, since what follows does not go on from it. */
  end(id: string): OutputLine[] {
    const { raw = "", shown } = this.#remove(id) ?? {};
    const text = formatUnfinished(raw);
    return text === "" || text === shown ? [] : [{ id, text }];
  }

  endAll(): OutputLine[] {
    return [...this.#unfinished.keys()].flatMap((id) => this.end(id));
  }

  #makeRoom(): OutputLine[] {
    const lines: OutputLine[] = [];
    for (const id of this.#unfinished.keys()) {
      if (this.#heldCharacters <= HELD_LIMIT_CHARACTERS) break;
      lines.push(...this.end(id));
    }
    return lines;
  }

  #remove(id: string): Unfinished | undefined {
    const line = this.#unfinished.get(id);
    this.#unfinished.delete(id);
    this.#heldCharacters -= line?.raw.length ?? 0;
    return line;
  }
}
