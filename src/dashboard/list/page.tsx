import type { HandleQuery, HandleSummary, Page } from "../../client/index.js";
import { buildStackLabel } from "../../text/heat-labels.js";
import { useLoad } from "../cache.js";
import { useProjectFeed } from "../feed.js";
import { LoadError, Loading } from "../parts/error-notice.js";
import { Pager } from "../parts/pager.js";
import { useTitle } from "../parts/title.js";
import { linkTo } from "../route.js";
import { useSession, type Session } from "../session.js";
import { readFilter, Filters, type Filter } from "./filters.js";
import { FirstHandle } from "./first-handle.js";
import { Row } from "./row.js";

const PAGE_HANDLES = 50;
const SETTLED = ["succeeded", "failed", "timed_out", "cancelled"] as const;

interface Group extends Page<HandleSummary> {
  readonly title: string;
  readonly order: string;
  /** The URL parameter that holds its cursor. */
  readonly parameter: string;
  readonly cursor: string | null;
}

function loadGroups(session: Session, filter: Filter, query: URLSearchParams): Promise<Group[]> {
  const { state, prefix, labels, stack, isAcross } = filter;
  const label = stack === "" ? labels : [buildStackLabel(stack), ...labels];

  async function group(
    title: string,
    order: string,
    parameter: string,
    which: HandleQuery,
    client = session.client,
  ): Promise<Group> {
    const cursor = query.get(parameter);
    const common = { prefix: prefix || undefined, label, all_projects: isAcross || undefined };
    const page = await client.listHandles({ ...common, ...which, cursor: cursor ?? undefined, limit: PAGE_HANDLES });
    return { title, order, parameter, cursor, ...page };
  }

  const groups = [];
  if (prefix !== "" && stack === "") {
    const inStack = {
      prefix: undefined,
      label: [buildStackLabel(prefix), ...labels],
      state: state ?? undefined,
      all_projects: true,
    };
    groups.push(group("Heat stack", "newest first", "found", inStack, session.unboundClient));
  }
  if (state === null || state === "pending")
    groups.push(group("Pending", "nearest deadline first", "pending", { sort: "deadline" }));
  if (state !== "pending") groups.push(group("Settled", "newest first", "settled", { state: state ?? SETTLED }));
  return Promise.all(groups);
}

function Groups({ groups }: { groups: Group[] }) {
  const shown = groups.filter(({ items, cursor }) => items.length > 0 || cursor !== null);
  if (shown.length === 0) {
    return (
      <p class="card empty">
        No handle matches. <a href={linkTo("/")}>Clear the filters.</a>
      </p>
    );
  }
  return (
    <>
      {shown.map(({ title, order, items, ...paging }) => (
        <section key={title} class="stack" aria-label={title}>
          <h2>
            {title} <small>{order}</small>
          </h2>
          <ul class="card rows">
            {items.map((handle) => (
              <Row key={handle.id} handle={handle} />
            ))}
            {items.length === 0 && <li class="empty">Nothing is left on this page.</li>}
          </ul>
          <Pager {...paging} />
        </section>
      ))}
    </>
  );
}

export function ListPage({ query }: { query: URLSearchParams }) {
  const session = useSession();
  const { caller, client } = session;
  const { data: summary } = useLoad(["summary"], (signal) => client.getSummary({ signal }));
  const filter = readFilter(query, caller);
  const { data: groups, error } = useLoad(["handles", query.toString()], () => loadGroups(session, filter, query));
  useProjectFeed(filter.isAcross);
  const pending = summary?.handles.pending ?? 0;
  useTitle(pending === 0 ? "Handles" : `${pending} pending`);

  if (summary === undefined) return <Loading error={error} />;
  const isEmpty = error === null && Object.values(summary.handles).every((amount) => amount === 0);
  const isSearching = filter.isAcross || filter.stack !== "" || filter.prefix !== "";
  // A key that reaches other projects keeps the search, which finds their stacks.
  if (isEmpty && !isSearching && caller.role !== "admin" && !caller.subprojects) return <FirstHandle />;
  return (
    <>
      <h1 class="unseen">Handles</h1>
      <Filters filter={filter} summary={summary} />
      {isEmpty && !isSearching ? (
        <FirstHandle />
      ) : groups === undefined ? (
        <Loading error={error} />
      ) : (
        <>
          <LoadError error={error} />
          <Groups groups={groups} />
        </>
      )}
    </>
  );
}
