// How states look. Each has a shape as well as a colour.
import type { ComponentChildren } from "preact";
import type { HandleSummary, State } from "../../client/index.js";

export const stateNames: Record<State, string> = {
  pending: "Pending",
  succeeded: "Succeeded",
  failed: "Failed",
  timed_out: "Timed out",
  cancelled: "Cancelled",
};

const RING = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2";
const shapes = {
  pending: `${RING}M8 5v3l2 1.5`,
  succeeded: "M3.5 8.5l3 3 6-7",
  failed: "M4 4l8 8M12 4l-8 8",
  timed_out: "M4 2.5h8M4 13.5h8M5 2.5c0 5 6 6 6 11M11 2.5c0 5-6 6-6 11",
  cancelled: `${RING}M4 12l8-8`,
  progress: "M3.5 8h.01M8 8h.01M12.5 8h.01",
  refused: "M8 2.2l6.3 11.3H1.7zM8 6.7v2.6M8 11.4v.01",
  changed: "M3 8h10M9 4l4 4-4 4",
  booting: "M1.5 8.5h3l2-5 3 9 2-4h3",
  lost: "M1.5 8h5M10 5.5l4 5M14 5.5l-4 5",
  missing:
    "M6.5 2.2a6 6 0 0 1 3 0M13.8 6.5a6 6 0 0 1 0 3M9.5 13.8a6 6 0 0 1-3 0M2.2 9.5a6 6 0 0 1 0-3M3.8 3.8h.01M12.2 3.8h.01M12.2 12.2h.01M3.8 12.2h.01",
};

export type Shape = keyof typeof shapes;

export function Icon({ shape }: { shape: Shape }) {
  return (
    <svg class={`icon ${shape}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={shapes[shape]} />
    </svg>
  );
}

export function Badge({ shape, children }: { shape: Shape; children: ComponentChildren }) {
  return (
    <span class={`badge ${shape}`}>
      <Icon shape={shape} />
      {children}
    </span>
  );
}

export const StateBadge = ({ state }: { state: State }) => <Badge shape={state}>{stateNames[state]}</Badge>;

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
