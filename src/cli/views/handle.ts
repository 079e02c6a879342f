// Shows handles: a headline, the facts, the credentials, and a table of several.
import type { Credentials, Handle, HandleSummary } from "../../client/index.js";
import { formatSettings, type SettingName } from "../../handles/settings/table.js";
import { findStackResource, listOtherLabels } from "../../text/heat-labels.js";
import { formatDuration } from "../../text/time.js";
import { spokenId } from "../../text/wording.js";
import { suggest } from "../suggest.js";
import { renderFacts, renderTable } from "../terminal/table.js";
import { bold, dim, styled, type Line } from "../terminal/text.js";
import { colourWord, formatAgo, formatClockTime, formatMoment, formatUntil, renderState } from "./common.js";

const NAMED_IDS = 20;
/** `show` has its own wording for these settings. Every other one gets a line from the settings table. */
const WORDED_HERE: SettingName[] = ["timeout", "expect", "max_failures", "strict", "fail_on_malformed", "keep"];

export function formatTimeLeft({ settled_at, deadline }: HandleSummary, nowMs: number): string {
  if (settled_at !== null) return formatAgo(settled_at, nowMs);
  return deadline === null ? "not started" : `${formatUntil(deadline, nowMs)} left`;
}

/** A handle of Heat's goes by its stack and resource. */
export function formatTitle({ name, labels }: HandleSummary): string {
  const resource = findStackResource(labels);
  if (resource === undefined) return name;
  return resource.kept === undefined ? resource.title : `${resource.title} (${resource.kept})`;
}

export function renderHeadline(handle: HandleSummary, nowMs: number, title = handle.name): Line {
  const { state, reason, deadline } = handle;
  const left = state === "pending" && deadline !== null ? ` (${formatTimeLeft(handle, nowMs)})` : "";
  return [bold(title), " ", ...renderState(state, reason), dim(left)];
}

export function formatIds(ids: string[] | null): string | null {
  if (ids === null || ids.length === 0) return null;
  return (
    ids.slice(0, NAMED_IDS).map(spokenId).join(", ") +
    (ids.length > NAMED_IDS ? ` and ${ids.length - NAMED_IDS} more` : "")
  );
}

export function renderHandleFacts(handle: Handle, nowMs: number): Line[] {
  const { state, deadline, keep, failures, max_failures } = handle;
  const rules = [handle.strict && "strict", handle.fail_on_malformed && "fails on a malformed signal"];
  const labels = listOtherLabels(handle.labels).map((pair) => pair.join("="));
  return renderFacts({
    Received: `${handle.received} of ${handle.count}`,
    Failures: failures + max_failures === 0 ? null : `${failures}, with ${max_failures} tolerated`,
    Late: handle.late === 0 ? null : String(handle.late),
    Refused: handle.rejections === 0 ? null : styled("red", String(handle.rejections)),
    Missing: formatIds(handle.missing),
    Timeout: formatDuration(handle.timeout) + (handle.start === "manual" ? ", from a manual start" : ""),
    ...formatSettings(handle, WORDED_HERE),
    Rules: rules.filter(Boolean).join(", ") || null,
    Created: formatMoment(handle.created_at, nowMs),
    Started: handle.started_at === handle.created_at ? null : formatMoment(handle.started_at, nowMs),
    Deadline:
      state === "pending" && deadline !== null
        ? `${formatClockTime(deadline)}, in ${formatUntil(deadline, nowMs)}`
        : null,
    Settled: formatMoment(handle.settled_at, nowMs),
    Kept: keep === "forever" ? "for ever" : `${formatDuration(keep)} once settled`,
    Generation: handle.generation === 1 ? null : String(handle.generation),
    Labels: labels.join(", ") || null,
    Name: findStackResource(handle.labels) ? handle.name : null,
    Project: handle.project,
  });
}

/** The line works as it stands. Its body works from any client too, where an empty one would be refused. */
export function renderCredentials(given: Credentials & Partial<Pick<Handle, "expect">>): Line[] {
  const id = given.expect?.[0];
  const body = JSON.stringify({ status: "SUCCESS", id }).replaceAll("'", "\\u0027");
  return [
    "",
    dim(id === undefined ? "On the machine, report success with:" : "On each machine, report success with its id:"),
    `  ${given.curl_cli} --data-binary '${body}'`,
    dim("or POST that body to this URL, which needs no header:"),
    `  ${given.signal_url}`,
  ];
}

interface TableOptions {
  readonly nowMs: number;
  /** Tells whether a command reaches this project only with --project. */
  readonly isOtherProject: (project: string) => boolean;
  readonly hasProjectColumn: boolean;
}

/**
 * Gives the lines of each handle. One of Heat's has a second line, with its name and project: as columns, the two would
 * take most of a terminal's width.
 */
export function renderHandleTable(
  handles: HandleSummary[],
  { nowMs, isOtherProject, hasProjectColumn }: TableOptions,
): { heading: Line; rows: Line[][] } {
  const [heading = "", ...lines] = renderTable(handles, {
    ...(hasProjectColumn && { PROJECT: ({ project }: HandleSummary) => project }),
    NAME: formatTitle,
    STATE: ({ state }) => colourWord(state),
    RECEIVED: ({ received, count }) => `${received}/${count}`,
    REFUSED: ({ rejections }) => (rejections === 0 ? dim("0") : styled("red", String(rejections))),
    TIME: (handle) => formatTimeLeft(handle, nowMs),
    // The count has a column of its own.
    REASON: ({ reason }) => reason.replace(/^\d+ of \d+ received(; |$)/, ""),
  });
  const rows = handles.map(({ name, project, labels }, at) => {
    const command = suggest(`show ${name}`, isOtherProject(project) ? project : null);
    return [lines[at] ?? "", ...(findStackResource(labels) ? [dim(`  ${command}`)] : [])];
  });
  return { heading, rows };
}
