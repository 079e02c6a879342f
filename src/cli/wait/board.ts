// What a wait shows: events as they come, a bar for each handle that is still awaited, and verdicts.
import type { AwaitedHandle, Event, HandleSummary } from "../../client/index.js";
import { foldId } from "../../signals/id.js";
import { isForPrograms, printEach, type OutputFlags } from "../output.js";
import { LiveScreen } from "../screen/live.js";
import { styled, type Line } from "../screen/text.js";
import { progressBar } from "../views/bar.js";
import { eventLines } from "../views/events.js";
import { headline } from "../views/handle.js";
import { describeUnexpected, verdictLines } from "./verdict.js";

const REDRAW_MS = 1000;

export class Board {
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

  announce(handle: HandleSummary): void {
    if (handle.state === "pending") this.screen.print([headline(handle, this.nowMs())]);
  }

  update(handle: HandleSummary): void {
    this.#awaited.set(handle.name, handle);
    this.#drawBars();
  }

  tell(name: string, events: Event[]): void {
    const label = this.names.length > 1 ? name.padEnd(this.#nameColumns) : undefined;
    this.screen.print(events.filter((event) => this.#isNews(event)).flatMap((event) => eventLines(event, label)));
  }

  warnIfUnexpected(handle: AwaitedHandle): void {
    const warning = describeUnexpected(handle, this.flags.id);
    if (warning !== undefined) this.screen.warn(styled("yellow", warning));
  }

  conclude(handle: AwaitedHandle, failureData: Line[]): void {
    this.#awaited.delete(handle.name);
    // Both streams may be one terminal, so the bars make way.
    this.screen.setStatus([]);
    this.screen.print([...verdictLines(handle, this.flags.id, this.nowMs()), ...failureData]);
    this.warnIfUnexpected(handle);
    printEach(this.flags, handle, () => []);
    this.#drawBars();
  }

  close(): void {
    clearInterval(this.#timer);
    this.screen.setStatus([]);
  }

  /** A refusal is news whoever sent it, since its id may be what was wrong. The verdict tells how it settled. */
  #isNews(event: Event): boolean {
    if (event.type === "created" || event.type === "settled") return false;
    if (event.type !== "signal" && event.type !== "progress") return true;
    return this.flags.id === undefined || (event.id !== null && foldId(event.id) === foldId(this.flags.id));
  }

  #drawBars(): void {
    if (!this.showsBars) return;
    const bars = [...this.#awaited.values()].map((handle) => progressBar(handle, this.#nameColumns, this.nowMs()));
    this.screen.setStatus(bars);
  }
}
