// The top of a handle's page: how many have reported, the time that is left, and the reason or the verdict.
import { useState } from "preact/hooks";
import type { Fleet, HandleSummary } from "../../client/index.js";
import { confirmAction } from "../parts/action-dialog.js";
import { useStableList } from "../parts/stable-list.js";
import { ProgressBar } from "../parts/state.js";
import { formatNumber } from "../parts/text.js";
import { HandleClock, Moment } from "../parts/time.js";
import { useMayWrite } from "../session.js";
import { buildStartAction } from "./actions.js";

const FOLDED_FROM_CHARACTERS = 160;

/** While the wait runs, the page says the same more clearly below, so a long reason is folded. */
function Reason({ handle }: { handle: HandleSummary }) {
  const { ref, items } = useStableList<HandleSummary, HTMLParagraphElement>([handle], ({ id }) => id, handle.state);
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
function ReopenNotice({ fleet }: { fleet: Fleet }) {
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
        <button class="primary last" onClick={() => confirmAction(buildStartAction(fleet))}>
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
      <ReopenNotice fleet={fleet} />
    </section>
  );
}
