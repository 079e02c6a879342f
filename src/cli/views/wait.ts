// Shows a wait: its events as they come, a bar for each handle that is still awaited, and the verdicts.
import type { AwaitedHandle, Event, HandleSummary, WaitOutcome } from "../../client/index.js";
import { foldId } from "../../signals/id.js";
import { isForPrograms, printEach, type OutputFlags } from "../output.js";
import { LiveScreen } from "../terminal/live.js";
import { bold, dim, styled, type Line } from "../terminal/text.js";
import { describeUnexpected, renderVerdict } from "../verdict.js";
import { renderEvent } from "./events.js";
import { formatTimeLeft, renderHeadline } from "./handle.js";

const REDRAW_MS = 1000;

export class WaitDisplay {
  readonly screen: LiveScreen;
  readonly #awaited = new Map<string, HandleSummary>();
  readonly #nameColumns: number;
  readonly #timer = setInterval(() => this.#drawBars(), REDRAW_MS);

  constructor(
    private readonly names: string[],
    private readonly flags: OutputFlags & { id?: string; quiet?: boolean },
    private readonly nowMs: () => number,
  ) {
    this.screen = new LiveScreen(isForPrograms(flags) ? process.stderr : process.stdout);
    this.#nameColumns = Math.max(...names.map((name) => name.length));
  }

  get showsBars(): boolean {
    return this.screen.isLive && !this.flags.quiet;
  }

  printPending(handle: HandleSummary): void {
    if (handle.state === "pending") this.screen.print([renderHeadline(handle, this.nowMs())]);
  }

  update(handle: HandleSummary): void {
    this.#awaited.set(handle.name, handle);
    this.#drawBars();
  }

  printEvents(name: string, events: Event[]): void {
    const label = this.names.length > 1 ? name.padEnd(this.#nameColumns) : undefined;
    this.screen.print(
      events.filter((event) => this.#isWorthShowing(event)).flatMap((event) => renderEvent(event, label)),
    );
  }

  warnIfUnexpected(handle: AwaitedHandle): void {
    const warning = describeUnexpected(handle, this.flags.id);
    if (warning !== undefined) this.screen.warn(styled("yellow", warning));
  }

  printVerdict(handle: WaitOutcome, cause: Line[]): void {
    this.#awaited.delete(handle.name);
    // Both streams may be one terminal, so the bars make way.
    this.screen.setStatus([]);
    this.screen.print([...renderVerdict(handle, this.flags.id, this.nowMs()), ...cause]);
    this.warnIfUnexpected(handle);
    printEach(this.flags, handle, () => []);
    this.#drawBars();
  }

  close(): void {
    clearInterval(this.#timer);
    this.screen.setStatus([]);
  }

  /** A refusal is shown whoever sent it, since its id may be what was wrong. The verdict tells how it settled. */
  #isWorthShowing(event: Event): boolean {
    if (event.type === "created" || event.type === "settled") return false;
    if (event.type !== "signal" && event.type !== "progress" && event.type !== "lost") return true;
    return this.flags.id === undefined || (event.id !== null && foldId(event.id) === foldId(this.flags.id));
  }

  #drawBars(): void {
    if (!this.showsBars) return;
    const bars = [...this.#awaited.values()].map((handle) =>
      renderProgressBar(handle, this.#nameColumns, this.nowMs()),
    );
    this.screen.setStatus(bars);
  }
}

const BAR_COLUMNS = 20;

function renderProgressBar(handle: HandleSummary, nameColumns: number, nowMs: number): Line {
  const { name, received, count, failures, rejections } = handle;
  // Rounded down, so that the bar is full only when the count is.
  const filled = Math.floor(Math.min(received / count, 1) * BAR_COLUMNS);
  return [
    bold(name.padEnd(nameColumns)),
    "  ",
    styled("green", "█".repeat(filled)),
    dim("░".repeat(BAR_COLUMNS - filled)),
    `  ${received}/${count}`,
    styled("red", failures === 0 ? "" : `  ${failures} failed`),
    styled("red", rejections === 0 ? "" : `  ${rejections} refused`),
    dim(`  ${formatTimeLeft(handle, nowMs)}`),
  ];
}
