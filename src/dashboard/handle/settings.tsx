import type { ComponentChildren } from "preact";
import type { Handle } from "../../client/index.js";
import { formatDuration } from "../../text/time.js";
import { figure } from "../parts/text.js";
import { Moment } from "../parts/time.js";

const moment = (at: string | null) => at !== null && <Moment at={at} />;

export function Settings({ handle }: { handle: Handle }) {
  const { expect, idle_timeout, keep } = handle;
  // What is false here is left out.
  const facts: Record<string, ComponentChildren> = {
    Created: moment(handle.created_at),
    Started: moment(handle.started_at),
    Deadline: moment(handle.deadline),
    Settled: moment(handle.settled_at),
    Timeout: formatDuration(handle.timeout) + (handle.start === "manual" ? ", from a manual start" : ""),
    "Idle timeout": idle_timeout !== null && formatDuration(idle_timeout),
    "Expected ids": expect === null ? "any" : figure(expect.length),
    "Failures tolerated": figure(handle.max_failures),
    Strict: handle.strict && "yes",
    "Fails on malformed": handle.fail_on_malformed && "yes",
    "Kept once settled": keep === "forever" ? keep : formatDuration(keep),
    Generation: handle.generation,
  };
  return (
    <section class="card stack settings" aria-label="Settings">
      <h2>Settings</h2>
      <dl class="facts">
        {Object.entries(facts)
          .filter(([, value]) => value !== false)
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
