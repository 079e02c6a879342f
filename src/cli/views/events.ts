// Shows the events of a handle's timeline.
import type { Event, SignalAnswer } from "../../client/index.js";
import { oneLine } from "../../text/sanitize.js";
import { formatDuration } from "../../text/time.js";
import { spokenId } from "../../text/wording.js";
import { renderFacts } from "../terminal/table.js";
import { bold, dim, styled, type Line, type Span } from "../terminal/text.js";
import { colourWord, formatClockTime, LINE_CHARACTERS, renderState } from "./common.js";
import { renderRefusalCode, renderRefusalFacts } from "./signals.js";

export function renderNotes(notes: SignalAnswer["notes"]): Line[] {
  return notes.flatMap(({ code, detail }) => renderFacts({ note: `${detail} (${code})` }));
}

const formatReason = (reason: string) => `: ${oneLine(reason, LINE_CHARACTERS)}`;
const formatSender = ({ id, source }: { id: string | null; source: string }) => (id === null ? source : spokenId(id));
const formatReopened = (reopened: boolean) => (reopened ? ", which reopened it" : "");

function describeRead({ name, id, field }: Event & { type: "read" }): string {
  const what = field === null ? "the data" : `the field ${oneLine(field, LINE_CHARACTERS)}`;
  return `${what} of ${id === null ? name : `${spokenId(id)} in ${name}`}`;
}

function describeChanges({ settings, values }: Event & { type: "updated" }): string {
  return settings.map((name) => (values ? `${name} to ${values[name] ?? "none"}` : name)).join(", ");
}

function describeEvent(event: Event): Span[] {
  switch (event.type) {
    case "created":
      return ["created"];
    case "started": {
      const deadline = event.deadline === null ? "" : `, with its deadline at ${formatClockTime(event.deadline)}`;
      return [(event.reopened ? "reopened" : "started") + deadline];
    }
    case "updated":
      return [`changed ${describeChanges(event)}${formatReopened(event.reopened)}`];
    case "extended":
      return [`extended by ${formatDuration(event.by)}, to ${formatClockTime(event.deadline)}`];
    case "reset":
      return [`reset to generation ${event.generation}`];
    case "revoked":
      return ["revoked every token"];
    case "retired":
      return [`retired earlier results, leaving ${event.stale} stale${formatReopened(event.reopened)}`];
    case "forgotten":
      return [`forgot ${spokenId(event.id)}${formatReopened(event.reopened)}`];
    case "signal": {
      const effect = event.outcome === "counted" ? `${event.received} of ${event.count}` : event.outcome;
      return [
        colourWord(event.status),
        ` from ${formatSender(event)}${formatReason(event.reason)}`,
        dim(` (${effect})`),
      ];
    }
    case "progress":
      return [colourWord("PROGRESS"), ` from ${formatSender(event)}${formatReason(event.reason)}`];
    case "rejected":
      return [styled("red", "REFUSED"), ` from ${formatSender(event)}: `, renderRefusalCode(event)];
    case "lost": {
      const stage = event.stage === null ? "" : `, in the stage ${oneLine(event.stage, LINE_CHARACTERS)}`;
      return [
        colourWord("lost", "LOST"),
        ` ${spokenId(event.id)}, last heard at ${formatClockTime(event.last_seen_at)}${stage}`,
      ];
    }
    case "read":
      return [`${formatSender({ id: event.by, source: event.source })} read ${describeRead(event)}`];
    case "settled":
      return renderState(event.state, event.reason);
    default:
      // A newer server's.
      return [(event as Event).type];
  }
}

/** `name` tells handles apart where several are shown together. */
export function renderEvent(event: Event, name?: string): Line[] {
  return [
    [dim(formatClockTime(event.at)), "  ", ...(name === undefined ? [] : [bold(name), "  "]), ...describeEvent(event)],
    ...(event.type === "rejected" ? renderRefusalFacts(event) : []),
    ...("notes" in event ? renderNotes(event.notes) : []),
  ];
}
