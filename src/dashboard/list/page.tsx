import type { Client, HandleQuery, HandleSummary, Page } from "../../client/index.js";
import { useLive } from "../live.js";
import { Loading, ErrorNotice } from "../parts/error-notice.js";
import { Pager } from "../parts/pager.js";
import { useTitle } from "../parts/title.js";
import { linkTo } from "../route.js";
import { useSession } from "../session.js";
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

function loadGroups(client: Client, { state, prefix, labels }: Filter, query: URLSearchParams): Promise<Group[]> {
  async function group(title: string, order: string, which: HandleQuery): Promise<Group> {
    const parameter = title.toLowerCase();
    const cursor = query.get(parameter);
    const common = { prefix: prefix || undefined, label: labels, cursor: cursor ?? undefined, limit: PAGE_HANDLES };
    return { title, order, parameter, cursor, ...(await client.listHandles({ ...which, ...common })) };
  }

  const groups = [];
  if (state === null || state === "pending")
    groups.push(group("Pending", "nearest deadline first", { sort: "deadline" }));
  if (state !== "pending") groups.push(group("Settled", "newest first", { state: state ?? SETTLED }));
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
  const { client, summary } = useSession();
  const filter = readFilter(query);
  const { value: groups, error } = useLive(() => loadGroups(client, filter, query), [query.toString()]);
  const { pending } = summary.handles;
  useTitle(pending === 0 ? "Handles" : `${pending} pending`);

  if (error === undefined && Object.values(summary.handles).every((amount) => amount === 0)) return <FirstHandle />;
  return (
    <>
      <h1 class="unseen">Handles</h1>
      <Filters filter={filter} />
      {groups === undefined ? (
        <Loading error={error} />
      ) : (
        <>
          <ErrorNotice error={error} stale />
          <Groups groups={groups} />
        </>
      )}
    </>
  );
}
