// What several views share: the colours of states, and the forms of times.
import type { Deletion, MachineState, Signal, State } from "../../client/index.js";
import { formatDuration } from "../../text/time.js";
import { styled, type Span, type Style } from "../terminal/text.js";

/** A sender's text is cut to this where it stands in a line. */
export const LINE_CHARACTERS = 500;

const STYLES: Record<State | MachineState | Signal["status"], Style> = {
  pending: "cyan",
  succeeded: "green",
  failed: "red",
  timed_out: "yellow",
  cancelled: "yellow",
  missing: "dim",
  booting: "cyan",
  lost: "yellow",
  SUCCESS: "green",
  FAILURE: "red",
  PROGRESS: "cyan",
};

export const colourWord = (word: keyof typeof STYLES, text: string = word): Span => styled(STYLES[word], text);

/**
 * Renders a state with its reason, as in "timed out: 0 of 1 received". A cancellation's reason begins with that word.
 */
export function renderState(state: State, reason: string): Span[] {
  const rest = state === "cancelled" && reason.startsWith("Cancelled") ? reason.slice(state.length) : `: ${reason}`;
  return [colourWord(state, state.replace("_", " ")), rest];
}

export const formatAgo = (time: string, nowMs: number) => `${formatDuration((nowMs - Date.parse(time)) / 1000)} ago`;
export const formatUntil = (time: string, nowMs: number) => formatDuration((Date.parse(time) - nowMs) / 1000);

/** Formats a time in this machine's zone, with the date unless that is today. */
export function formatClockTime(time: string): string {
  const toLocalIso = (date: Date) => new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString();
  const [day, clock] = toLocalIso(new Date(time)).split(/[T.]/) as [string, string];
  return toLocalIso(new Date()).startsWith(day) ? clock : `${day} ${clock}`;
}

/** Formats a time as in "12:00:05, 3m ago". */
export const formatMoment = (time: string | null, nowMs: number) =>
  time && `${formatClockTime(time)}, ${formatAgo(time, nowMs)}`;

export function renderDeletion({ deleted }: Deletion, what: string): string[] {
  return [deleted ? `Deleted the ${what}.` : `There was no ${what}.`];
}
