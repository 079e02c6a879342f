// The log: JSON lines on standard output, or lines for people on a terminal.
import pino from "pino";
import { maskSecrets, printable } from "../../text/sanitize.js";
import { formatTime } from "../../text/time.js";
import type { LogOutput } from "./log-output.js";

export type Log = pino.Logger;

let stamp = { ms: 0, text: "" };

/** A batch logs many lines in one millisecond, and writing the time out is a fifth of a line's cost. */
function timestamp(): string {
  const ms = Date.now();
  if (ms !== stamp.ms) stamp = { ms, text: `,"time":"${formatTime(ms)}"` };
  return stamp.text;
}

function formatForPeople(line: string): string {
  const { time, level, msg, event, ...fields } = JSON.parse(line) as Record<string, unknown>;
  const pairs = Object.entries(fields)
    .filter(([, value]) => value !== null)
    .map(
      ([name, value]) =>
        `${name}=${typeof value === "string" && /^[\w.:/-]+$/.test(value) ? value : JSON.stringify(value)}`,
    );
  const words = [
    String(time).slice(11, 19),
    String(level).padEnd(5),
    msg ?? event,
    ...(msg === undefined ? pairs : []),
  ];
  return `${printable(words.join(" "))}\n`;
}

/**
 * The lines of one batch go out in one write, from a microtask. That is queued before any promise that is resolved
 * after the first line was logged, so a refusal is in the log before its sender is answered.
 */
export function createLog(level: string, isTerminal: boolean, output: LogOutput): Log {
  let lines = "";
  const flush = () => {
    const batch = lines;
    lines = "";
    try {
      output.write(maskSecrets(batch));
    } catch {
      // Thrown from a microtask, it would end the process between a commit and its answers.
    }
  };
  const write = (line: string) => {
    if (lines === "") queueMicrotask(flush);
    lines += isTerminal ? formatForPeople(line) : line;
  };
  const formatters = { level: (label: string) => ({ level: label }) };
  return pino({ level, base: null, timestamp, formatters }, { write });
}

/** An error's own fields can hold the row that a statement was writing, so only its stack is logged. */
export function logFault(log: Log, error: unknown, fields: object = {}): void {
  try {
    log.error({ event: "fault", ...fields, error: error instanceof Error ? error.stack : String(error) });
  } catch {
    // The fault may be the log's own. Every caller is already dealing with one, and must go on.
  }
}

/** Logs or counts something that has happened. A fault in that changes neither the outcome nor the answer. */
export function recordSafely(log: Log, record: () => unknown): void {
  try {
    record();
  } catch (error) {
    logFault(log, error);
  }
}
