// What machines sent: signals, and those that were refused.
import type { Rejection, Signal } from "../../client/index.js";
import { clip, maskSecrets, oneLine, shellQuote } from "../../text/sanitize.js";
import { formatJson, formatValue } from "../../text/exact-json.js";
import { spokenId } from "../../text/wording.js";
import { facts, table } from "../screen/table.js";
import { bold, dim, linesOf, styled, type Line, type Span } from "../screen/text.js";
import { ago, clockTime, coloured } from "./words.js";

export const LINE_CHARACTERS = 500;
const DATA_CHARACTERS = 2000;
const DATA_LINES = 20;

const statusOf = ({ status, late }: Signal) => coloured(status, late ? `${status} (late)` : status);

export function signalTable(signals: Signal[], nowMs: number): Line[] {
  return table(signals, {
    ID: ({ id }) => id,
    STATUS: statusOf,
    WHEN: ({ at }) => ago(at, nowMs),
    FROM: ({ source }) => source,
    REASON: ({ reason, notes }) => oneLine(reason, LINE_CHARACTERS) + notes.map(({ code }) => ` [${code}]`).join(""),
  });
}

function block(title: string, text: string | null | undefined): Line[] {
  return text ? ["", dim(title), ...linesOf(text).map((line) => `  ${line}`)] : [];
}

export function signalDetails(signal: Signal, nowMs: number): Line[] {
  const { id, at, source, notes, reason, data = null, log } = signal;
  return [
    [bold(spokenId(id)), " ", statusOf(signal), dim(` from ${source} at ${clockTime(at)}, ${ago(at, nowMs)}`)],
    ...block("Reason", reason),
    ...block("Notes", notes.map(({ code, detail }) => `${code}: ${detail}`).join("\n")),
    ...block("Data", data === null ? null : formatJson(data, 2)),
    ...block("Log", log),
  ];
}

/**
 * The beginning of a failure's data, where Heat's own templates put the error. A read key gets none. The server masks
 * no token in data, and an error often quotes the command that failed.
 */
export function failureDataLines(name: string, { id, status, data = null }: Signal): Line[] {
  if (status !== "FAILURE" || data === null) return [];
  const whole = linesOf(maskSecrets(formatValue(data, 2))).join("\n");
  const shown = clip(whole, DATA_CHARACTERS).split("\n", DATA_LINES).join("\n");
  const more = shown === whole ? [] : [dim(`For the rest: waitcond data ${name} ${quoteForShell(id)}`)];
  return [...block(`Data of the failure from ${spokenId(id)}`, shown), ...more];
}

const quoteForShell = (word: string) => (/^[\w.:/-]+$/.test(word) ? word : shellQuote(word));

export function refusalCode({ code, cause }: Pick<Rejection, "code" | "cause">): Span {
  return styled("red", cause === null ? code : `${code} (${cause})`);
}

export function refusalFacts({ detail, hint, excerpt }: Pick<Rejection, "detail" | "hint" | "excerpt">): Line[] {
  return facts({ why: detail, fix: hint, body: excerpt ? oneLine(excerpt, LINE_CHARACTERS) : null });
}

/** A paragraph each, since the explanation is the point and no column is wide enough for it. */
export function rejectionLines(rejections: Rejection[], nowMs: number): Line[] {
  return rejections.flatMap((rejection, index) => {
    const { handle, at, times, source, user_agent } = rejection;
    const sender = `from ${source}${user_agent ? ` (${oneLine(user_agent, 60)})` : ""}`;
    const when = `${times > 1 ? `${times} times, the last ` : ""}${ago(at, nowMs)}`;
    const head = [handle === null ? dim("no handle") : bold(handle), "  ", refusalCode(rejection)];
    return [...(index === 0 ? [] : [""]), [...head, dim(`  ${when}, ${sender}`)], ...refusalFacts(rejection)];
  });
}
