// A handle's settings and times, as its own page lists them.
import type { ComponentChildren } from "preact";
import type { Fleet } from "../../client/index.js";
import { formatSettings } from "../../handles/settings/table.js";
import { findStackResource } from "../../text/heat-labels.js";
import { formatDuration } from "../../text/time.js";
import { formatNumber } from "../parts/text.js";
import { Moment } from "../parts/time.js";

const moment = (at: string | null) => at !== null && <Moment at={at} />;

export function SettingsCard({ fleet: { handle, expected } }: { fleet: Fleet }) {
  const { labels } = handle;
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
    ...formatSettings({ ...handle, expect: null }),
    Timeout: formatDuration(handle.timeout) + (handle.start === "manual" ? ", from a manual start" : ""),
    "Expected ids": expected === null ? "any" : formatNumber(expected),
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
