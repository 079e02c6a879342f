// The log of refused signals.
import type { Page, Rejection } from "../../client/index.js";
import { useLoad } from "../cache.js";
import { useProjectFeed } from "../feed.js";
import { useTitle } from "../navigation.js";
import { LoadError, Loading } from "../parts/errors.js";
import { Pager, SkipToPager } from "../parts/pager.js";
import { PausedNote, useStableList } from "../parts/stable-list.js";
import { linkTo } from "../route.js";
import { useSession } from "../session.js";
import { RejectionEntry } from "./entry.js";
import { explainFilter, FilterBar, readFilter, toRejectionQuery, type Filter } from "./filter-bar.js";

const PAGE_REJECTIONS = 50;

const ClearFilters = () => <a href={linkTo("/rejections")}>Clear the filters.</a>;

function Nothing({ filter }: { filter: Filter }) {
  if (Object.values(filter).every((value) => value === undefined))
    return <li class="empty">No signal has been refused. Any that is will appear here, with the reason.</li>;
  return (
    <li class="empty">
      No rejection matches. <ClearFilters />
    </li>
  );
}

function List({ page, filter }: { page: Page<Rejection>; filter: Filter }) {
  const { ref, items, isBehind } = useStableList<Rejection, HTMLUListElement>(page.items, (each) => each.request_id);
  const paging = { cursor: filter.cursor ?? null, next: page.next };
  return (
    <>
      <SkipToPager {...paging} />
      <ul ref={ref} class="card rows">
        {items.map((rejection) => (
          <RejectionEntry key={rejection.request_id} rejection={rejection} showsHandle />
        ))}
        {items.length === 0 && <Nothing filter={filter} />}
      </ul>
      <Pager parameter="cursor" {...paging} />
      <PausedNote isBehind={isBehind} />
    </>
  );
}

export function RejectionsPage({ query }: { query: URLSearchParams }) {
  const { client } = useSession();
  const filter = readFilter(query);
  useProjectFeed();
  const { data: page, error } = useLoad(["rejections", filter], (signal) =>
    client.listRejections({ ...toRejectionQuery(filter), limit: PAGE_REJECTIONS, signal }),
  );
  useTitle("Rejections");
  const mistake = explainFilter(error);

  return (
    <>
      <h1 class="unseen">Rejections</h1>
      <FilterBar filter={filter} words={page?.items.flatMap(({ code, cause }) => [code, cause ?? code]) ?? []} />
      {mistake !== undefined ? (
        <p class="card empty" role="alert">
          {mistake} <ClearFilters />
        </p>
      ) : (
        // The section stays while another page loads, since the pager gives it the focus.
        <section class="stack" aria-label="Refused signals">
          <h2>
            Refused signals <small>newest first</small>
          </h2>
          {page === undefined ? (
            <Loading error={error} />
          ) : (
            <>
              <LoadError error={error} />
              <List key={JSON.stringify(filter)} page={page} filter={filter} />
            </>
          )}
        </section>
      )}
    </>
  );
}
