import type { Event, SignalAnswer } from "../../client/index.js";
import { formatDuration } from "../../text/time.js";
import { oneLine } from "../../text/sanitize.js";
import { spokenId } from "../../text/wording.js";
import { facts } from "../screen/table.js";
import { bold, dim, styled, type Line, type Span } from "../screen/text.js";
import { LINE_CHARACTERS, refusalCode, refusalFacts } from "./signals.js";
import { clockTime, coloured, stateAndReason } from "./words.js";

export function noteLines(notes: SignalAnswer["notes"]): Line[] {
  return notes.flatMap(({ code, detail }) => facts({ note: `${detail} (${code})` }));
}

const said = (reason: string) => `: ${oneLine(reason, LINE_CHARACTERS)}`;
const sender = ({ id, source }: { id: string | null; source: string }) => (id === null ? source : spokenId(id));
const andReopened = (reopened: boolean) => (reopened ? ", which reopened it" : "");

function describe(event: Event): Span[] {
  switch (event.type) {
    case "created":
      return ["created"];
    case "started": {
      const deadline = event.deadline === null ? "" : `, with its deadline at ${clockTime(event.deadline)}`;
      return [(event.reopened ? "reopened" : "started") + deadline];
    }
    case "updated":
      return [`changed ${event.settings.join(", ")}${andReopened(event.reopened)}`];
    case "extended":
      return [`extended by ${formatDuration(event.by)}, to ${clockTime(event.deadline)}`];
    case "reset":
      return [`reset to generation ${event.generation}`];
    case "forgotten":
      return [`forgot ${spokenId(event.id)}${andReopened(event.reopened)}`];
    case "signal": {
      const effect = event.outcome === "counted" ? `${event.received} of ${event.count}` : event.outcome;
      return [coloured(event.status), ` from ${sender(event)}${said(event.reason)}`, dim(` (${effect})`)];
    }
    case "progress":
      return [coloured("PROGRESS"), ` from ${sender(event)}${said(event.reason)}`];
    case "rejected":
      return [styled("red", "REFUSED"), ` from ${sender(event)}: `, refusalCode(event)];
    case "settled":
      return stateAndReason(event.state, event.reason);
    default:
      // A newer server's.
      return [(event as Event).type];
  }
}

/** `name` tells handles apart where several are shown together. */
export function eventLines(event: Event, name?: string): Line[] {
  return [
    [dim(clockTime(event.at)), "  ", ...(name === undefined ? [] : [bold(name), "  "]), ...describe(event)],
    ...(event.type === "rejected" ? refusalFacts(event) : []),
    ...("notes" in event ? noteLines(event.notes) : []),
  ];
}
