import { useLoad } from "../cache.js";
import { useProjectFeed } from "../feed.js";
import { LoadError, Loading } from "../parts/error-notice.js";
import { Pager } from "../parts/pager.js";
import { Search } from "../parts/search.js";
import { useTitle } from "../parts/title.js";
import { updateQuery, linkHere, linkTo } from "../route.js";
import { useSession } from "../session.js";
import { RejectionEntry } from "./entry.js";

const PAGE_REJECTIONS = 50;
const PERIODS = [
  [null, "Any time"],
  ["15m", "15 minutes"],
  ["1h", "Hour"],
  ["1d", "Day"],
  ["7d", "Week"],
] as const;

export function RejectionsPage({ query }: { query: URLSearchParams }) {
  const { client } = useSession();
  const [handle, code, since, cursor] = ["handle", "code", "since", "cursor"].map(
    (name) => query.get(name) ?? undefined,
  );
  useProjectFeed();
  const { data: page, error } = useLoad(["rejections", handle, code, since, cursor], () =>
    client.listRejections({ handle, code: code?.toLowerCase(), since, cursor, limit: PAGE_REJECTIONS }),
  );
  useTitle("Rejections");

  return (
    <>
      <h1 class="unseen">Rejections</h1>
      <div class="filters">
        <nav class="tabs" aria-label="Period">
          {PERIODS.map(([period, label]) => (
            <a key={label} href={linkHere({ since: period, cursor: null })} aria-current={period === (since ?? null)}>
              {label}
            </a>
          ))}
        </nav>
        <div class="fields">
          <Search
            label="Handle"
            value={handle ?? ""}
            onSearch={(name) => updateQuery({ handle: name, cursor: null })}
          />
          <Search
            label="Code"
            list="codes"
            value={code ?? ""}
            onSearch={(typed) => updateQuery({ code: typed, cursor: null })}
          />
          <datalist id="codes">
            {[...new Set(page?.items.map((rejection) => rejection.code))].map((seen) => (
              <option key={seen} value={seen} />
            ))}
          </datalist>
        </div>
      </div>
      {page === undefined ? (
        <Loading error={error} />
      ) : (
        <section class="stack">
          <LoadError error={error} />
          <h2>
            Refused signals <small>newest first</small>
          </h2>
          <ul class="card rows">
            {page.items.map((rejection) => (
              <RejectionEntry key={rejection.request_id} rejection={rejection} named />
            ))}
            {page.items.length === 0 && <Nothing filtered={(handle ?? code ?? since ?? cursor) !== undefined} />}
          </ul>
          <Pager parameter="cursor" cursor={cursor ?? null} next={page.next} />
        </section>
      )}
    </>
  );
}

function Nothing({ filtered }: { filtered: boolean }) {
  if (!filtered)
    return <li class="empty">No signal has been refused. Any that is will appear here, with the reason.</li>;
  return (
    <li class="empty">
      No rejection matches. <a href={linkTo("/rejections")}>Clear the filters.</a>
    </li>
  );
}
