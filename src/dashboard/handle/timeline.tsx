import type { Event, Page } from "../../client/index.js";
import { useLive } from "../live.js";
import { Loading } from "../parts/error-notice.js";
import { Icon } from "../parts/icon.js";
import { Pager } from "../parts/pager.js";
import { Moment } from "../parts/time.js";
import { useSession } from "../session.js";
import { EventRow } from "./event.js";
import { PAGE_EVENTS } from "./load.js";

const SHORTEST_FOLDED_RUN = 4;

type Run = [Event, ...Event[]];

/** What went as it should. A note that only says how the status was spelled does not change that. */
function isRoutine(event: Event): boolean {
  if (event.type !== "progress" && event.type !== "signal") return false;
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

function Folded({ run }: { run: Run }) {
  const successes = run.filter(({ type }) => type === "signal").length;
  const reports = run.length - successes;
  const parts = [successes > 0 && `${successes} succeeded`, reports > 0 && `${reports} reported progress`];
  return (
    <li>
      <details>
        <summary class="event">
          <Icon shape={successes > 0 ? "succeeded" : "progress"} />
          <span>{parts.filter((part) => part !== false).join(", ")}</span>
          <Moment at={run[0].at} />
        </summary>
        <ol>
          {run.map((event) => (
            <EventRow key={event.seq} event={event} />
          ))}
        </ol>
      </details>
    </li>
  );
}

function Events({ page, cursor }: { page: Page<Event>; cursor: string | null }) {
  return (
    <>
      <ol>
        {groupIntoRuns(page.items).map((run) =>
          // A run grows at its newest end, so its oldest event is what keeps it open.
          run.length > 1 ? <Folded key={run.at(-1)?.seq} run={run} /> : <EventRow key={run[0].seq} event={run[0]} />,
        )}
      </ol>
      <Pager parameter="events" cursor={cursor} next={page.next} />
    </>
  );
}

function OlderEvents({ name, cursor }: { name: string; cursor: string }) {
  const { client } = useSession();
  const { value: page, error } = useLive<Page<Event>>(
    async (previous) => previous ?? client.listEvents(name, { order: "desc", cursor, limit: PAGE_EVENTS }),
    [cursor],
  );
  return page === undefined ? <Loading error={error} /> : <Events page={page} cursor={cursor} />;
}

export function Timeline({ name, newest, cursor }: { name: string; newest: Page<Event>; cursor: string | null }) {
  return (
    <section class="card stack timeline" aria-label="Timeline">
      <h2>
        Timeline <small>newest first</small>
      </h2>
      {cursor === null ? <Events page={newest} cursor={null} /> : <OlderEvents name={name} cursor={cursor} />}
    </section>
  );
}
