// Shows the doctor's checks as they end, and then the lines for a machine and the outcome.
import { formatDuration } from "../../text/time.js";
import { plural } from "../../text/wording.js";
import { LiveScreen } from "../terminal/live.js";
import { bold, dim, printRemark, styled, type Line, type Span } from "../terminal/text.js";
import type { Check } from "./check.js";
import type { Report, Watcher } from "./examine.js";
import { CA_FILE } from "./guest-line.js";

const COLUMNS = 80;
const TITLE_COLUMNS = 14;
const INDENT = " ".repeat("  FAIL  ".length + TITLE_COLUMNS);

const MARKS: Record<Check["status"], Span> = {
  passed: styled("green", "ok  "),
  warning: styled("yellow", "warn"),
  failed: styled("red", "FAIL"),
  skipped: dim("skip"),
};

/** Breaks at spaces alone, so that a URL can still be copied. */
const wrap = (text: string, columns: number) =>
  (text.match(new RegExp(`\\S.{0,${columns - 1}}(?= |$)|\\S+`, "g")) ?? []).map((line) => line.trimEnd());

function formatTitle({ name }: Check): string {
  return name === "tls" ? "TLS" : name.replace("_", " ").replace(/^./, (first) => first.toUpperCase());
}

function renderCheck(check: Check, title = formatTitle(check)): Line[] {
  const room = COLUMNS - INDENT.length;
  const [first = "", ...rest] = wrap(check.detail, room);
  const paint = (text: string) => (check.status === "skipped" ? dim(text) : text);
  const hint = wrap(check.hint ?? "", room - 2).map((line, at) => [
    INDENT,
    styled("cyan", `${at ? " " : ">"} ${line}`),
  ]);
  return [
    ["  ", MARKS[check.status], "  ", paint(title.padEnd(TITLE_COLUMNS)), paint(first)],
    ...rest.map((line) => [INDENT, paint(line)]),
    ...hint,
  ];
}

/** Checks that were skipped for one reason share an entry, so that the fault behind it stays in sight. */
function renderSkipped(checks: readonly Check[]): Line[] {
  const [first] = checks;
  if (first === undefined) return [];
  if (checks.length === 1) return renderCheck(first);
  const detail = `${first.detail.slice(0, -1)}: ${checks.map(formatTitle).join(", ")}.`;
  return renderCheck({ ...first, detail }, `${checks.length} checks`);
}

/** Each command stays on one line, however long, so that it can be pasted. */
function renderGuestLines({ guest_sh, guest_powershell = "" }: Report): Line[] {
  if (guest_sh === undefined) return [];
  const withCa = guest_sh.includes("--cacert")
    ? ` First copy the CA there as ${CA_FILE}, or on Windows add it to the trusted roots.`
    : "";
  const advice = `Run one of these lines on a machine. It says OK or FAILED, counts nothing, holds no key or token, and works for a day.${withCa}`;
  return [
    ...["", bold("The way from a machine"), ...wrap(advice, COLUMNS - 2).map((line) => `  ${line}`)],
    ...["", dim("  # sh"), `  ${guest_sh}`],
    ...["", dim("  # PowerShell"), `  ${guest_powershell}`],
  ];
}

function renderOutcome({ checks }: Report): Line {
  const count = (status: Check["status"]) => checks.filter((check) => check.status === status).length;
  const failures = checks.filter(({ status }) => status === "failed").map(formatTitle);
  const others = [
    `${count("passed")} passed`,
    ...(count("warning") > 0 ? [plural(count("warning"), "warning")] : []),
    ...(count("skipped") > 0 ? [`${count("skipped")} not checked`] : []),
  ];
  const verdict =
    failures.length > 0 ? styled("red", `Failed: ${failures.join(", ")}.`) : styled("green", "Nothing failed.");
  return [verdict, ` ${others.join(", ")}.`];
}

/** With `isQuiet`, as for --json, it only says that it is waiting. */
export class DoctorDisplay implements Watcher {
  readonly #screen = new LiveScreen(process.stdout);
  readonly #skipped: Check[] = [];
  #countdown: NodeJS.Timeout | undefined;

  constructor(
    url: string,
    private readonly isQuiet: boolean,
  ) {
    this.#print([bold(`The server, at ${url}`)]);
  }

  onCheck(check: Check): void {
    if (check.status !== "skipped") {
      this.#print(renderCheck(check));
      return;
    }
    if (this.#skipped[0]?.detail !== check.detail) this.#print([]);
    this.#skipped.push(check);
  }

  onWay(publicUrl: string): void {
    this.#print(["", bold(`The way from here to its public URL, ${publicUrl}`)]);
  }

  onWaiting(seconds: number): void {
    this.#print([]);
    const describe = (left: number) =>
      `Waiting ${formatDuration(left)}, to see whether a proxy cuts a long request off...`;
    if (this.isQuiet || !this.#screen.isLive) {
      printRemark(describe(seconds));
      return;
    }
    const endMs = performance.now() + seconds * 1000;
    const draw = () => this.#screen.setStatus([dim(`        ${describe((endMs - performance.now()) / 1000)}`)]);
    this.#countdown = setInterval(draw, 1000).unref();
    draw();
  }

  finish(report: Report): void {
    clearInterval(this.#countdown);
    if (!this.isQuiet) this.#screen.setStatus([]);
    this.#print([...renderGuestLines(report), "", renderOutcome(report)]);
  }

  /** Prints the skipped checks that were held back, and then `lines`. */
  #print(lines: Line[]): void {
    if (!this.isQuiet) this.#screen.print([...renderSkipped(this.#skipped.splice(0)), ...lines]);
  }
}
