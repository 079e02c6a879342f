// The first page, which lists a project's handles.
import { keepPreviousData } from "@tanstack/preact-query";
import { useLoad } from "../cache.js";
import { useProjectFeed } from "../feed.js";
import { useTitle } from "../navigation.js";
import { isLinkAtFault, LoadError, Loading } from "../parts/errors.js";
import { useIsInUse } from "../parts/stable-list.js";
import { countAll } from "../parts/state.js";
import { linkTo } from "../route.js";
import { useMayWrite, useSession } from "../session.js";
import { EmptyProject } from "./empty-project.js";
import { FilterBar } from "./filter-bar.js";
import { mayBeginName, quoteText, readFilter, type Filter } from "./filter.js";
import { Groups } from "./groups.js";
import { loadListing } from "./load.js";

function NoMatch({ children }: { children: string }) {
  return (
    <p class="card empty">
      {children} <a href={linkTo("/")}>Clear the filters.</a>
    </p>
  );
}

function explainNoMatch({ search }: Filter): string {
  if (mayBeginName(search)) return "No handle matches.";
  return `No name begins with ${quoteText(search)}. A name has up to 200 letters, digits and . _ : - and no spaces.`;
}

function useListing(filter: Filter, query: URLSearchParams) {
  const session = useSession();
  const key = ["handles", query.toString()];
  const load = useLoad(key, (signal) => loadListing(session, filter, query, signal), {
    placeholderData: keepPreviousData,
  });
  // This listens before there are rows, since they may appear under a pointer that is at rest.
  const use = useIsInUse<HTMLDivElement>();
  // The rows are those of the filter before, or of an earlier visit.
  return { use, listing: load.data, error: load.error, isOld: load.isPlaceholderData || !load.isFetchedAfterMount };
}

function Results({ filter, use, listing, error, isOld }: { filter: Filter } & ReturnType<typeof useListing>) {
  if (isLinkAtFault(error)) return <NoMatch>This link is damaged, or its filters are too long or too many.</NoMatch>;
  if (listing === undefined || (isOld && listing.groups.length === 0)) return <Loading error={error} />;
  return (
    <>
      <LoadError error={error} />
      <div class="results" aria-busy={isOld}>
        {isOld && <p class="chip loading">Loading…</p>}
        {listing.groups.length > 0 ? (
          <Groups listing={listing} use={use} />
        ) : (
          <NoMatch>{explainNoMatch(filter)}</NoMatch>
        )}
      </div>
    </>
  );
}

export function ListPage({ query }: { query: URLSearchParams }) {
  const { caller, client } = useSession();
  const mayWrite = useMayWrite();
  const filter = readFilter(query, caller);
  const isOfSubprojects = caller.subprojects && !query.has("project");
  const { data: summary, error } = useLoad(["summary", isOfSubprojects], (signal) =>
    isOfSubprojects ? client.getChanges({ all_projects: true, signal }) : client.getSummary({ signal }),
  );
  const results = useListing(filter, query);
  // A search finds stacks in other projects too.
  const isSearchingOthers = filter.isAllProjects || filter.search !== "";
  useProjectFeed(isSearchingOthers);
  const pending = summary?.handles.pending ?? 0;
  useTitle(pending === 0 ? "Handles" : `${pending} pending`);

  if (summary === undefined) return <Loading error={error} />;
  const isEmpty =
    countAll(summary.handles) === 0 && filter.search === "" && (filter.stack === "" || !filter.isAllProjects);
  const reachesOthers = caller.role === "admin" || caller.subprojects;
  return (
    <>
      <div class="list-head">
        <h1>Handles</h1>
        {mayWrite && !isEmpty && (
          <a class="button primary" href={linkTo("/new")}>
            New handle
          </a>
        )}
      </div>
      {(!isEmpty || reachesOthers) && <FilterBar filter={filter} counts={summary.handles} />}
      {isEmpty ? <EmptyProject /> : <Results filter={filter} {...results} />}
    </>
  );
}
