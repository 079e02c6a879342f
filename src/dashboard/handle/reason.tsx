import type { Handle } from "../../client/index.js";
import { ProgressBar } from "../parts/state.js";
import { formatNumber } from "../parts/text.js";
import { HandleClock } from "../parts/time.js";

/** The tally, the clock and the reason, whose clauses are easier to scan as a list. */
export function Reason({ handle }: { handle: Handle }) {
  const { received, count, late, reason, settled_at } = handle;
  // The tally is said above. Late signals make the reason's differ from it, and then that clause stays.
  const clauses = reason.split("; ").filter((clause) => clause !== `${received} of ${count} received`);
  return (
    <section class="card stack overview" aria-label="Reason">
      <p class="figures">
        <span>
          <b>{formatNumber(received)}</b> of {formatNumber(count)} received{" "}
          {late > 0 && <span class="badge refused">{formatNumber(late)} came late</span>}
        </span>
        <span>
          {settled_at !== null && "settled "}
          <HandleClock handle={handle} />
        </span>
      </p>
      <ProgressBar handle={handle} />
      {clauses.length > 0 && (
        <ul class="clauses">
          {clauses.map((clause) => (
            <li>{clause}</li>
          ))}
        </ul>
      )}
    </section>
  );
}
