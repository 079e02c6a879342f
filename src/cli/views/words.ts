// States, statuses and times, as people read them.
import type { Deletion, Signal, State } from "../../client/index.js";
import { formatDuration } from "../../text/time.js";
import { styled, type Span, type Style } from "../screen/text.js";

const STYLES: Record<State | Signal["status"], Style> = {
  pending: "cyan",
  succeeded: "green",
  failed: "red",
  timed_out: "yellow",
  cancelled: "yellow",
  SUCCESS: "green",
  FAILURE: "red",
  PROGRESS: "cyan",
};

export const coloured = (word: keyof typeof STYLES, text: string = word): Span => styled(STYLES[word], text);

/** A state with its reason, as in "timed out: 0 of 1 received". A cancellation's reason begins with that word. */
export function stateAndReason(state: State, reason: string): Span[] {
  const rest = state === "cancelled" && reason.startsWith("Cancelled") ? reason.slice(state.length) : `: ${reason}`;
  return [coloured(state, state.replace("_", " ")), rest];
}

export const ago = (time: string, nowMs: number) => `${formatDuration((nowMs - Date.parse(time)) / 1000)} ago`;
export const until = (time: string, nowMs: number) => formatDuration((Date.parse(time) - nowMs) / 1000);

/** In this machine's time zone, with the date unless that is today. */
export function clockTime(time: string): string {
  const local = (date: Date) => new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString();
  const [day, clock] = local(new Date(time)).split(/[T.]/) as [string, string];
  return local(new Date()).startsWith(day) ? clock : `${day} ${clock}`;
}

export function deletionLines({ deleted }: Deletion, what: string): string[] {
  return [deleted ? `Deleted the ${what}.` : `There was no ${what}.`];
}
