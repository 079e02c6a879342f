import { useState } from "preact/hooks";
import type { Event } from "../../client/index.js";
import { isOperator } from "../../signals/signal.js";
import { plural } from "../../text/wording.js";
import { NOT_KEPT, useLoad } from "../cache.js";
import { LoadError, Loading } from "../parts/errors.js";
import { Pager, SkipToPager } from "../parts/pager.js";
import { PausedNote, useStableList } from "../parts/stable-list.js";
import { Icon } from "../parts/state.js";
import { Moment } from "../parts/time.js";
import { useSession } from "../session.js";
import { EventRow } from "./event.js";

const PAGE_EVENTS = 100;
const SHORTEST_FOLDED_RUN = 4;

type Run = [Event, ...Event[]];

/** What went as it should, with no operator's help. A note that only says how the status was spelled does not change that. */
function isRoutine(event: Event): boolean {
  if (event.type !== "progress" && event.type !== "signal") return false;
  if (isOperator(event.source)) return false;
  if (event.notes.some(({ code }) => code === "id_shared" || code === "unexpanded_variable")) return false;
  return event.type === "progress" || (event.status === "SUCCESS" && event.outcome === "counted");
}

/** Runs of routine events fold into one line, so that hundreds of successes do not bury a failure. */
function groupIntoRuns(events: readonly Event[]): Run[] {
  const runs: Run[] = [];
  for (const event of events) {
    const run = runs.at(-1);
    if (run !== undefined && isRoutine(event) && isRoutine(run[0])) run.push(event);
    else runs.push([event]);
  }
  return runs.flatMap((run) => (run.length < SHORTEST_FOLDED_RUN ? run.map((event): Run => [event]) : [run]));
}

function FoldedRun({ handle, run }: { handle: string; run: Run }) {
  const [isOpen, setOpen] = useState(false);
  const successes = run.filter(({ type }) => type === "signal").length;
  const reports = run.length - successes;
  const parts = [successes > 0 && `${successes} succeeded`, reports > 0 && plural(reports, "progress report")];
  return (
    <li>
      <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary class="event">
          <Icon shape={successes > 0 ? "succeeded" : "progress"} />
          <span>{parts.filter((part) => part !== false).join(", ")}</span>
          <Moment at={run[0].at} />
        </summary>
        <ol>{isOpen && run.map((event) => <EventRow key={event.seq} handle={handle} event={event} />)}</ol>
      </details>
    </li>
  );
}

/** A handle's events, or with `id` those of one machine. */
export function Timeline({ name, id, cursor }: { name: string; id?: string; cursor: string | null }) {
  const { client } = useSession();
  const { data: page, error } = useLoad(
    ["events", name, id, cursor],
    (signal) => client.listEvents(name, { id, order: "desc", cursor: cursor ?? undefined, limit: PAGE_EVENTS, signal }),
    NOT_KEPT,
  );
  const { ref, items, isBehind } = useStableList(page?.items ?? [], ({ seq }) => seq, cursor);
  const title = id === undefined ? "Timeline" : "Signals and events";
  const next = page?.next ?? null;
  return (
    <section ref={ref} class="card stack timeline" aria-label={title}>
      <h2>
        {title} <small>newest first</small>
      </h2>
      {page === undefined ? <Loading error={error} /> : <LoadError error={error} />}
      {page?.items.length === 0 && <p class="muted">There are none.</p>}
      <SkipToPager cursor={cursor} next={next} />
      <ol>
        {(id === undefined ? groupIntoRuns(items) : items.map((event): Run => [event])).map((run) =>
          // A run grows at its newest end, so its oldest event is what keeps it open.
          run.length > 1 ? (
            <FoldedRun key={run.at(-1)?.seq} handle={name} run={run} />
          ) : (
            <EventRow key={run[0].seq} handle={name} event={run[0]} />
          ),
        )}
      </ol>
      <Pager parameter="events" cursor={cursor} next={next} />
      <PausedNote isBehind={isBehind} />
    </section>
  );
}
