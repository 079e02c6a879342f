// Shows machines: a table of them, one with its stages, and a fleet at a glance. Every judgement is the server's.
import type { Fleet, Machine, MachineState } from "../../client/index.js";
import { oneLine } from "../../text/sanitize.js";
import { formatDuration } from "../../text/time.js";
import { formatCount, spokenId } from "../../text/wording.js";
import { renderFacts, renderTable } from "../terminal/table.js";
import { bold, dim, styled, type Line, type Span } from "../terminal/text.js";
import { colourWord, formatAgo, formatClockTime, formatMoment, LINE_CHARACTERS } from "./common.js";

export const TROUBLE_FIRST = ["failed", "lost", "booting", "missing", "succeeded"] as const satisfies MachineState[];

const NONE = dim("-");
const BAR_COLUMNS = 10;

const renderCount = (count: number) => (count === 0 ? NONE : formatCount(count));
const renderSeconds = (seconds?: number | null) => (typeof seconds === "number" ? formatDuration(seconds) : NONE);
const renderStage = (stage: string | null) => (stage === null ? NONE : oneLine(stage, LINE_CHARACTERS));
const renderState = ({ state, stale }: Machine) => (stale ? dim(`${state} (may be stale)`) : colourWord(state));
const renderSection = (lines: Line[], isWanted: boolean): Line[] => (isWanted ? ["", ...lines] : []);

export const countMachines = ({ machines }: Fleet) => Object.values(machines).reduce((sum, count) => sum + count, 0);

export function renderCounts(fleet: Fleet): Line {
  const total = countMachines(fleet);
  const counts = TROUBLE_FIRST.filter((state) => fleet.machines[state] > 0).flatMap((state, index): Span[] => [
    index === 0 ? ": " : ", ",
    colourWord(state, `${formatCount(fleet.machines[state])} ${state}`),
  ]);
  return [`${formatCount(total)} ${total === 1 ? "machine" : "machines"}`, ...counts];
}

export function renderMachineTable(machines: readonly Machine[], nowMs: number): Line[] {
  return renderTable(
    machines,
    {
      ID: ({ id }) => id,
      STATE: renderState,
      STAGE: ({ stage }) => renderStage(stage),
      "IN STAGE": ({ stages }) => renderSeconds(stages.at(-1)?.seconds),
      "IN ALL": ({ seconds }) => renderSeconds(seconds),
      "LAST HEARD": ({ last_seen_at }) => (last_seen_at === null ? dim("never") : formatAgo(last_seen_at, nowMs)),
    },
    "STAGE",
  );
}

/** Its stages stand beside the fleet's usual times, if there are other machines. */
export function renderMachineDetails(machine: Machine, fleet: Fleet): Line[] {
  const { id, state, reason, stages, seconds, beats } = machine;
  const nowMs = Date.parse(fleet.now);
  const usualSeconds = new Map(fleet.stages.map(({ name, usual_seconds }) => [name, usual_seconds]));
  const longest = Math.max(...stages.map((stage) => stage.seconds), 1);
  const table = renderTable(
    stages,
    {
      STAGE: ({ name }) => renderStage(name),
      BEGAN: ({ at }) => formatClockTime(at),
      ...(countMachines(fleet) > 1 && { USUAL: ({ name }) => renderSeconds(usualSeconds.get(name)) }),
      TIME: (stage) => renderSeconds(stage.seconds),
      "": (stage) => styled("cyan", "█".repeat(Math.round((stage.seconds / longest) * BAR_COLUMNS))),
    },
    "STAGE",
  );
  return [
    [bold(spokenId(id)), " ", renderState(machine), reason === null ? "" : `: ${oneLine(reason, LINE_CHARACTERS)}`],
    ...renderFacts({
      "First heard": formatMoment(machine.first_seen_at, nowMs),
      "Last heard": formatMoment(machine.last_seen_at, nowMs) ?? "never",
      Lost: formatMoment(machine.lost_at, nowMs),
      "In all": seconds === null ? null : formatDuration(seconds),
      Beats: beats || state === "missing" ? null : "none, only signals",
    }),
    ...renderSection(table, stages.length > 0),
  ];
}

function renderStageTimes({ stages, other_stages }: Fleet): Line[] {
  const table = renderTable(
    stages,
    {
      STAGE: ({ name }) => renderStage(name),
      PAST: ({ finished }) => renderCount(finished),
      "IN IT": ({ current }) => renderCount(current),
      FAILED: ({ failed }) => (failed === 0 ? NONE : styled("red", formatCount(failed))),
      USUAL: ({ usual_seconds }) => renderSeconds(usual_seconds),
      SLOWEST: ({ slowest_seconds, slowest_id }) => `${formatDuration(slowest_seconds)} (${spokenId(slowest_id)})`,
    },
    "STAGE",
  );
  return renderSection(
    [...table, ...(other_stages ? [dim("There are more stages than these.")] : [])],
    stages.length > 0,
  );
}

function renderStragglers({ stragglers, straggler_count }: Fleet): Line[] {
  const table = renderTable(
    stragglers,
    {
      STRAGGLER: ({ id }) => id,
      STATE: ({ state }) => colourWord(state),
      STAGE: ({ stage }) => renderStage(stage),
      "IN STAGE": ({ stages }) => renderSeconds(stages.at(-1)?.seconds),
      USUAL: ({ usual_seconds }) => renderSeconds(usual_seconds),
    },
    "STAGE",
  );
  const others = straggler_count - stragglers.length;
  return renderSection(
    [...table, ...(others > 0 ? [dim(`and ${formatCount(others)} more`)] : [])],
    stragglers.length > 0,
  );
}

/** A cause gets lines of its own, since no column is wide enough for it. */
function renderFailures({ failures, other_failures }: Fleet): Line[] {
  const groups = failures.flatMap(({ cause, count, ids }): Line[] => [
    [styled("red", `${formatCount(count)} failed`), `: ${oneLine(cause, LINE_CHARACTERS)}`],
    dim(`  ${ids.map(spokenId).join(", ")}${count > ids.length ? ` and ${formatCount(count - ids.length)} more` : ""}`),
  ]);
  const others = other_failures === 0 ? [] : [dim(`and ${formatCount(other_failures)} with other causes`)];
  return renderSection([...groups, ...others], failures.length > 0);
}

/** Shows where the boot's time went, and what went wrong. */
export function renderFleet(fleet: Fleet): Line[] {
  return [...renderStageTimes(fleet), ...renderStragglers(fleet), ...renderFailures(fleet)];
}
