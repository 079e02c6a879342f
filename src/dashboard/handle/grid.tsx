import type { Event } from "../../client/index.js";
import { foldId } from "../../signals/id.js";
import { oneLine } from "../../text/sanitize.js";
import { Icon } from "../parts/icon.js";
import { shortenId } from "../parts/text.js";
import { updateQuery } from "../route.js";
import { standingNames, type Machine } from "./machines.js";

const REASON_CHARACTERS = 120;

/** The grid is one stop for the Tab key, and the arrow keys move within it. */
function moveFocus(event: KeyboardEvent & { currentTarget: HTMLElement }) {
  const cells = [...event.currentTarget.querySelectorAll("button")];
  const columns = getComputedStyle(event.currentTarget).gridTemplateColumns.split(" ").length;
  const from = cells.indexOf(event.target as HTMLButtonElement);
  const targets: Record<string, number> = {
    ArrowLeft: from - 1,
    ArrowRight: from + 1,
    ArrowUp: from - columns,
    ArrowDown: from + columns,
    Home: 0,
    End: cells.length - 1,
  };
  const to = targets[event.key];
  if (to === undefined) return;
  event.preventDefault();
  cells[to]?.focus();
}

function describe({ id, standing, signal }: Machine, refused: boolean): string {
  const parts = [`${shortenId(id)}: ${standingNames[standing].toLowerCase()}`];
  if (signal?.late) parts.push("late");
  if (refused) parts.push("a signal was refused");
  if (signal !== undefined && standing !== "succeeded") parts.push(oneLine(signal.reason, REASON_CHARACTERS));
  return parts.join(", ");
}

interface Props {
  machines: readonly Machine[];
  /** How many more are awaited, whose ids nobody knows. */
  nameless: number;
  named: boolean;
  chosenId: string | null;
  /** This generation's recent events, for whose signals were refused. */
  events: readonly Event[];
}

export function Grid({ machines, nameless, named, chosenId, events }: Props) {
  const generation = events[0]?.generation;
  const refusedIds = new Set(
    events.map((event) => event.type === "rejected" && event.generation === generation && foldId(event.id ?? "")),
  );
  const tabStop = machines.find(({ id }) => id === chosenId) ?? machines[0];
  return (
    <div class={named ? "grid named" : "grid"} role="toolbar" aria-label="Each machine" onKeyDown={moveFocus}>
      {machines.map((machine) => {
        const { id, standing } = machine;
        const refused = standing !== "succeeded" && standing !== "failed" && refusedIds.has(foldId(id));
        const description = describe(machine, refused);
        return (
          <button
            key={id}
            class={`cell ${standing}${refused ? " refused" : ""}`}
            title={description}
            aria-label={description}
            aria-pressed={id === chosenId}
            tabIndex={machine === tabStop ? 0 : -1}
            onClick={() => updateQuery({ machine: id === chosenId ? null : id })}
          >
            <Icon shape={refused ? "refused" : standing} />
            {named && <span>{shortenId(id)}</span>}
          </button>
        );
      })}
      {Array.from({ length: nameless }, () => (
        <span class="cell missing" title="Missing. This handle does not list the ids that it expects.">
          {named && <span>no signal</span>}
        </span>
      ))}
    </div>
  );
}
