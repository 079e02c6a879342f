// A webhook's deliveries, newest first.
import type { Delivery } from "../../client/index.js";
import { printable } from "../../text/sanitize.js";
import { plural } from "../../text/wording.js";
import { useLoad } from "../cache.js";
import { LoadError, Loading } from "../parts/errors.js";
import { Pager, SkipToPager } from "../parts/pager.js";
import { useStableList } from "../parts/stable-list.js";
import { Badge } from "../parts/state.js";
import { Ago, Moment } from "../parts/time.js";
import { linkHere, linkToHandle } from "../route.js";
import { useSession } from "../session.js";

const PAGE_DELIVERIES = 25;
/** An attempt is no news in the project's feed, so the list is read again while a delivery is pending. */
const PAUSE_WHILE_PENDING_MS = 2000;

const STATES = {
  pending: { title: "Pending", tone: "pending" },
  delivered: { title: "Delivered", tone: "succeeded" },
  abandoned: { title: "Abandoned", tone: "failed" },
} as const;
const states = Object.keys(STATES) as Delivery["state"][];

function DeliveryRow({ delivery }: { delivery: Delivery }) {
  const { state, event, handle, attempts, last_error, created_at, next_attempt_at, id } = delivery;
  const { title, tone } = STATES[state];
  return (
    <li class="delivery">
      <div class="line">
        <Badge shape={tone}>{title}</Badge>
        <b>{event}</b>
        <a href={linkToHandle(handle)}>{handle}</a>
        <span class="fine last">
          <Ago at={created_at} />
        </span>
      </div>
      {last_error !== null && (
        <p class={state === "delivered" ? "muted" : "field-error"}>
          {state === "delivered" && "Earlier: "}
          {printable(last_error)}
        </p>
      )}
      <p class="fine">
        {plural(attempts, "attempt")}
        {next_attempt_at !== null && (
          <>
            , the next at <Moment at={next_attempt_at} />
          </>
        )}{" "}
        · <code>{id}</code>
      </p>
    </li>
  );
}

export function Deliveries({ name, query }: { name: string; query: URLSearchParams }) {
  const { client } = useSession();
  const cursor = query.get("cursor");
  const state = states.find((each) => each === query.get("state"));
  const { data, error } = useLoad(
    ["deliveries", name, state, cursor],
    (signal) => client.listDeliveries(name, { state, cursor: cursor ?? undefined, limit: PAGE_DELIVERIES, signal }),
    {
      refetchInterval: (load) =>
        load.state.data?.items.some((each) => each.state === "pending") === true && PAUSE_WHILE_PENDING_MS,
    },
  );
  const { ref, items, isBehind } = useStableList<Delivery, HTMLUListElement>(
    data?.items ?? [],
    ({ id }) => id,
    query.toString(),
  );
  const paging = { cursor, next: data?.next ?? null };
  return (
    <section class="card stack" aria-label="Deliveries">
      <div class="line">
        <h2>Deliveries {isBehind && <small>More has happened</small>}</h2>
        <nav class="tabs last" aria-label="States of deliveries">
          {[undefined, ...states].map((each) => (
            <a href={linkHere({ state: each ?? null, cursor: null })} aria-current={each === state}>
              {each === undefined ? "All" : STATES[each].title}
            </a>
          ))}
        </nav>
      </div>
      {query.has("state") && state === undefined && (
        <p class="muted">The link names no state of a delivery, so all are shown.</p>
      )}
      {data === undefined ? <Loading error={error} /> : <LoadError error={error} />}
      <SkipToPager {...paging} />
      <ul class="rows" ref={ref}>
        {data !== undefined && items.length === 0 && (
          <li class="empty">{state === undefined ? "Nothing has been sent yet." : `No delivery is ${state}.`}</li>
        )}
        {items.map((delivery) => (
          <DeliveryRow key={delivery.id} delivery={delivery} />
        ))}
      </ul>
      <Pager parameter="cursor" {...paging} />
    </section>
  );
}
