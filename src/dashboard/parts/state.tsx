// How states look. Each has a shape as well as a colour.
import type { HandleSummary, State } from "../../client/index.js";
import { Icon } from "./icon.js";

export const stateNames: Record<State, string> = {
  pending: "Pending",
  succeeded: "Succeeded",
  failed: "Failed",
  timed_out: "Timed out",
  cancelled: "Cancelled",
};

export function StateBadge({ state }: { state: State }) {
  return (
    <span class={`badge ${state}`}>
      <Icon shape={state} />
      {stateNames[state]}
    </span>
  );
}

export function ProgressBar({ handle: { state, received, failures, count } }: { handle: HandleSummary }) {
  // A failure that is tolerated takes no success's place, so the bar is not full while one is awaited.
  const whole = Math.max(count + (state === "failed" ? 0 : failures), received + failures);
  const share = (amount: number) => ({ width: `${(100 * amount) / whole}%` });
  return (
    <div
      class="bar"
      role="progressbar"
      aria-label="Successes received"
      aria-valuemax={count}
      aria-valuenow={Math.min(received, count)}
    >
      {received > 0 && <span class="succeeded" style={share(received)} />}
      {failures > 0 && <span class="failed" style={share(failures)} />}
    </div>
  );
}

/** Adds up counts by state, of handles or of machines. */
export const countAll = (counts: Readonly<Record<string, number>>) =>
  Object.values(counts).reduce((sum, amount) => sum + amount);
