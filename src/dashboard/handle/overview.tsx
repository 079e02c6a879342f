// The tally and the clock as they are now, apart from the verdict as it was given.
import { useState } from "preact/hooks";
import type { Fleet, HandleSummary } from "../../client/index.js";
import { ask } from "../parts/action-dialog.js";
import { ProgressBar } from "../parts/state.js";
import { useSteady } from "../parts/steady.js";
import { formatNumber } from "../parts/text.js";
import { HandleClock, Moment } from "../parts/time.js";
import { useMayWrite } from "../session.js";
import { start } from "./actions.js";

const FOLDED_FROM_CHARACTERS = 160;

/** While the wait runs, the page says the same more clearly below, so a long reason is folded. */
function Reason({ handle }: { handle: HandleSummary }) {
  const { ref, items } = useSteady<HandleSummary, HTMLParagraphElement>([handle], ({ id }) => id, handle.state);
  const { reason, settled_at } = items[0] ?? handle;
  const [isOpen, setOpen] = useState(false);
  const canFold = settled_at === null && reason.length > FOLDED_FROM_CHARACTERS;
  return (
    <p ref={ref} class={canFold && !isOpen ? "reason-line clipped" : "reason-line"}>
      <span>
        <b>
          {settled_at === null ? (
            "Reason"
          ) : (
            <>
              Verdict at <Moment at={settled_at} />
            </>
          )}
          :
        </b>{" "}
        {reason}
      </span>{" "}
      {canFold && (
        <button class="link" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? "Show less" : "Show all"}
        </button>
      )}
    </p>
  );
}

/** A bad end stands until the handle is reopened, even if its cause has gone. */
function Rescue({ fleet }: { fleet: Fleet }) {
  const mayWrite = useMayWrite();
  const { handle, reopens_as } = fleet;
  if (reopens_as !== "succeeded" && !(reopens_as === "pending" && (handle.state === "failed" || handle.late > 0)))
    return null;
  return (
    <p class="notice line pending">
      <span>
        Things have changed since, but the verdict stands until the handle is reopened. It would then{" "}
        {reopens_as === "succeeded" ? "succeed at once" : "wait for the rest"}.
      </span>
      {mayWrite && (
        <button class="primary last" onClick={() => ask(start(fleet))}>
          Reopen now
        </button>
      )}
    </p>
  );
}

export function Overview({ fleet }: { fleet: Fleet }) {
  const { handle } = fleet;
  const { received, count, failures, late, stale, settled_at } = handle;
  return (
    <section class="card stack overview" aria-label="Reason">
      <p class="figures">
        <span class="line">
          <span>
            {settled_at !== null && "Now "}
            <b>{formatNumber(received)}</b> of {formatNumber(count)} received
          </span>
          {failures > 0 && <span class="badge failed">{formatNumber(failures)} failed</span>}
          {late > 0 && <span class="badge refused">{formatNumber(late)} came late</span>}
          {stale > 0 && <span class="chip">{formatNumber(stale)} more from machines that have left</span>}
        </span>
        <span>
          {settled_at !== null && "settled "}
          <HandleClock handle={handle} />
        </span>
      </p>
      <ProgressBar handle={handle} />
      <Reason handle={handle} />
      <Rescue fleet={fleet} />
    </section>
  );
}
