// Shows what machines sent: their signals, the data of their failures, and the signals that were refused.
import type { Client, HandleSummary, Rejection, Signal } from "../../client/index.js";
import { formatJson, formatValue } from "../../text/json.js";
import { clip, escapeControls, maskSecrets, oneLine } from "../../text/sanitize.js";
import { spokenId } from "../../text/wording.js";
import { quoteForShell, suggestRest } from "../suggest.js";
import { splitOutput } from "../terminal/line-assembler.js";
import { renderFacts, renderTable } from "../terminal/table.js";
import { bold, dim, splitLines, styled, type Line, type Span } from "../terminal/text.js";
import { colourWord, formatAgo, formatClockTime, LINE_CHARACTERS } from "./common.js";

const DATA_CHARACTERS = 2000;
const DATA_LINES = 20;
const NEAR_CHARACTERS = 30;

const renderStatus = ({ status, late }: Signal) => colourWord(status, late ? `${status} (late)` : status);

export function renderSignalTable(signals: Signal[], nowMs: number): Line[] {
  return renderTable(signals, {
    ID: ({ id }) => id,
    STATUS: renderStatus,
    WHEN: ({ at }) => formatAgo(at, nowMs),
    FROM: ({ source }) => source,
    REASON: ({ reason, notes }) => oneLine(reason, LINE_CHARACTERS) + notes.map(({ code }) => ` [${code}]`).join(""),
  });
}

function renderBlock(title: string, text: string | null | undefined): Line[] {
  return text ? ["", dim(title), ...splitLines(text).map((line) => `  ${line}`)] : [];
}

export function renderSignalDetails(signal: Signal, nowMs: number): Line[] {
  const { id, at, source, notes, reason, data = null, log } = signal;
  return [
    [
      bold(spokenId(id)),
      " ",
      renderStatus(signal),
      dim(` from ${source} at ${formatClockTime(at)}, ${formatAgo(at, nowMs)}`),
    ],
    ...renderBlock("Reason", reason),
    ...renderBlock("Notes", notes.map(({ code, detail }) => `${code}: ${detail}`).join("\n")),
    ...renderBlock("Data", data === null ? null : formatJson(data, 2)),
    ...renderBlock("Log", splitOutput(log ?? "").join("\n")),
  ];
}

/**
 * Renders the beginning of a failure's data, where Heat's own templates put the error. A read key gets none. The server
 * masks no token in data, and an error often quotes the command that failed.
 */
export function renderFailureData(name: string, { id, status, data = null }: Signal): Line[] {
  if (status !== "FAILURE" || data === null) return [];
  const whole = splitLines(maskSecrets(formatValue(data, 2))).join("\n");
  const shown = clip(whole, DATA_CHARACTERS).split("\n", DATA_LINES).join("\n");
  const more = shown === whole ? [] : [suggestRest(`data ${name} ${quoteForShell(id)}`)];
  return [...renderBlock(`Data of the failure from ${spokenId(id)}`, shown), ...more];
}

export function renderRefusalCode({ code, cause }: Pick<Rejection, "code" | "cause">): Span {
  return styled("red", cause === null ? code : `${code} (${cause})`);
}

type RefusalFacts = Pick<Rejection, "detail" | "hint" | "excerpt" | "excerpt_marks">;

function formatBody({ excerpt, excerpt_marks: marks }: RefusalFacts): string | null {
  if (!excerpt) return null;
  return oneLine(`${marks?.cut_before ? "..." : ""}${excerpt}${marks?.cut_after ? "..." : ""}`, LINE_CHARACTERS);
}

/** Control codes are spelled out here and not dropped, since one of them may be the error. */
function formatErrorPlace({ excerpt = "", excerpt_marks: marks }: RefusalFacts): string | null {
  if (marks === undefined || marks.error === null) return null;
  const characters = Array.from(excerpt);
  const [from, to] = [Math.max(0, marks.error - NEAR_CHARACTERS), marks.error + NEAR_CHARACTERS];
  const before = (from > 0 ? "..." : "") + characters.slice(from, marks.error).join("");
  const after = characters.slice(marks.error, to).join("") + (to < characters.length ? "..." : "");
  return escapeControls(`${before}[HERE]${after}`);
}

export function renderRefusalFacts(refusal: RefusalFacts): Line[] {
  const { detail, hint } = refusal;
  return renderFacts({ why: detail, fix: hint, body: formatBody(refusal), at: formatErrorPlace(refusal) });
}

/** Each rejection gets a paragraph, since the explanation is the point and no column is wide enough for it. */
export function renderRejections(rejections: Rejection[], nowMs: number): Line[] {
  return rejections.flatMap((rejection, index) => {
    const { handle, id, at, times, source, user_agent } = rejection;
    const sender = `from ${id === null ? "" : `${spokenId(id)} at `}${source}${user_agent ? ` (${oneLine(user_agent, 60)})` : ""}`;
    const when = `${times > 1 ? `${times} times, the last ` : ""}${formatAgo(at, nowMs)}`;
    const head = [handle === null ? dim("no handle") : bold(handle), "  ", renderRefusalCode(rejection)];
    return [...(index === 0 ? [] : [""]), [...head, dim(`  ${when}, ${sender}`)], ...renderRefusalFacts(rejection)];
  });
}

/** As many as a handle's reason names. Each can hold a megabyte. */
const SHOWN_FAILURES = 3;

/** Reads what the first machines that failed sent as data, for `show` and `wait`. */
export async function readFailureData(client: Client, { name, failures }: HandleSummary): Promise<Line[]> {
  if (failures === 0) return [];
  const { items } = await client.listSignals(name, { status: "FAILURE", limit: SHOWN_FAILURES });
  return items.flatMap((signal) => renderFailureData(name, signal));
}
