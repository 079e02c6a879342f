// How each kind of event reads in the timeline.
import type { ComponentChildren } from "preact";
import type { Event } from "../../client/index.js";
import { isOperator } from "../../signals/signal.js";
import { printable } from "../../text/sanitize.js";
import { formatDuration } from "../../text/time.js";
import { spokenId } from "../../text/wording.js";
import { MachineLink } from "../machine/state.js";
import { Notes, Refusal } from "../parts/signal-feedback.js";
import { Icon, stateNames, type Shape } from "../parts/state.js";
import { shortenId } from "../parts/text.js";
import { formatLocalTime, Moment } from "../parts/time.js";

interface Props<Type> {
  handle: string;
  event: Event & { type: Type };
}

function SignalEvent({ event, handle }: Props<"signal" | "progress">) {
  const { id, reason, source, notes } = event;
  const verb = event.type === "progress" ? "reported progress" : event.status === "FAILURE" ? "failed" : "succeeded";
  return (
    <>
      <p>
        {id === null ? source : <MachineLink handle={handle} id={id} />} {verb}
        {isOperator(source) && ` (by hand, ${source})`}: <span class="muted">{reason}</span>{" "}
        {event.type === "signal" && event.outcome !== "counted" && (
          <span class="badge refused">{event.outcome}, not counted</span>
        )}
      </p>
      <Notes notes={notes} />
    </>
  );
}

function LostEvent({ event: { id, stage, last_seen_at }, handle }: Props<"lost">) {
  return (
    <p>
      <MachineLink handle={handle} id={id} /> was lost:{" "}
      <span class="muted">
        last heard at {formatLocalTime(Date.parse(last_seen_at))}
        {stage !== null && `, in the stage ${printable(stage)}`}
      </span>
    </p>
  );
}

function ReadEvent({ event: { name, id, field, by, source }, handle }: Props<"read">) {
  return (
    <p>
      {by === null ? source : <MachineLink handle={handle} id={by} />} read{" "}
      {field === null ? "the data" : `the field ${printable(field)}`} of{" "}
      {id === null ? name : `${spokenId(shortenId(id))} in ${name}`}
    </p>
  );
}

function describeUpdate({ settings, values = {} }: Props<"updated">["event"]): string {
  const describe = (name: string, value = values[name]) =>
    value === undefined ? name : `${name} to ${value === null ? "none" : printable(value)}`;
  return settings.map((name) => describe(name)).join(", ");
}

const formatReopened = ({ reopened }: { reopened: boolean }) => (reopened ? ", which reopened the handle" : "");

function describeEvent(handle: string, event: Event): [Shape, ComponentChildren] {
  switch (event.type) {
    case "created":
      return ["changed", "Created"];
    case "reset":
      return ["changed", `Reset, to generation ${event.generation}`];
    case "revoked":
      return ["changed", "Every token was revoked"];
    case "retired":
      return ["changed", `Earlier results were retired, leaving ${event.stale} stale${formatReopened(event)}`];
    case "started": {
      const until =
        event.deadline === null ? "" : `, with a deadline of ${formatLocalTime(Date.parse(event.deadline))}`;
      return ["changed", `${event.reopened ? "Reopened" : "Started"}${until}`];
    }
    case "updated":
      return ["changed", `Changed ${describeUpdate(event)}${formatReopened(event)}`];
    case "extended":
      return ["changed", `Extended by ${formatDuration(event.by)}, to ${formatLocalTime(Date.parse(event.deadline))}`];
    case "forgotten":
      return ["changed", `Forgot ${spokenId(shortenId(event.id))}${formatReopened(event)}`];
    case "progress":
      return ["progress", <SignalEvent handle={handle} event={event} />];
    case "signal":
      return [event.status === "FAILURE" ? "failed" : "succeeded", <SignalEvent handle={handle} event={event} />];
    case "rejected":
      return [
        "refused",
        <Refusal refusal={event}>
          <span>from {event.id === null ? event.source : <MachineLink handle={handle} id={event.id} />}</span>
        </Refusal>,
      ];
    case "lost":
      return ["lost", <LostEvent handle={handle} event={event} />];
    case "read":
      return ["changed", <ReadEvent handle={handle} event={event} />];
    case "settled":
      // A cancellation's reason says what it is.
      if (event.state === "cancelled") return [event.state, <b>{event.reason}</b>];
      return [
        event.state,
        <>
          <b>{stateNames[event.state]}</b> <span class="muted">{event.reason}</span>
        </>,
      ];
  }
}

export function EventRow({ handle, event }: { handle: string; event: Event }) {
  const [shape, description] = describeEvent(handle, event);
  return (
    <li class="event">
      <Icon shape={shape} />
      <div>{description}</div>
      <Moment at={event.at} />
    </li>
  );
}
