import type { ComponentChildren } from "preact";
import type { Handle } from "../../client/index.js";
import { formatSettings } from "../../handles/settings-table.js";
import { findStackResource } from "../../text/heat-labels.js";
import { formatDuration } from "../../text/time.js";
import { formatNumber } from "../parts/text.js";
import { Moment } from "../parts/time.js";

const moment = (at: string | null) => at !== null && <Moment at={at} />;

export function Settings({ handle }: { handle: Handle }) {
  const { expect, labels } = handle;
  // A fact that is null or false is left out.
  const facts: Record<string, ComponentChildren> = {
    ...(findStackResource(labels) && {
      Name: handle.name,
      Project: handle.project,
      "Stack id": labels.heat_stack_id ?? null,
    }),
    Created: moment(handle.created_at),
    Started: moment(handle.started_at),
    Deadline: moment(handle.deadline),
    Settled: moment(handle.settled_at),
    ...formatSettings(handle),
    Timeout: formatDuration(handle.timeout) + (handle.start === "manual" ? ", from a manual start" : ""),
    "Expected ids": expect === null ? "any" : formatNumber(expect.length),
    Generation: handle.generation,
  };
  return (
    <section class="card stack settings" aria-label="Settings">
      <h2>Settings</h2>
      <dl class="facts">
        {Object.entries(facts)
          .filter(([, value]) => value !== null && value !== false)
          .map(([term, value]) => (
            <div key={term}>
              <dt>{term}</dt>
              <dd>{value}</dd>
            </div>
          ))}
      </dl>
    </section>
  );
}
