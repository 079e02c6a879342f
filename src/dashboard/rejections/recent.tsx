import { NOT_KEPT, useLoad } from "../cache.js";
import { LoadError } from "../parts/errors.js";
import { PausedNote, useStableList } from "../parts/stable-list.js";
import { formatNumber } from "../parts/text.js";
import { linkTo } from "../route.js";
import { useSession } from "../session.js";
import { RejectionEntry } from "./entry.js";

const LOADED = 50;
const SHOWN = 2;

/** This round's latest refusals, of a handle that has had `total` or of one machine. */
export function RecentRejections({ name, id, total }: { name: string; id?: string; total?: number }) {
  const { client } = useSession();
  const { data, error } = useLoad(
    ["refused", name, id],
    (signal) => client.listRejections({ handle: name, id, this_round: true, limit: LOADED, signal }),
    NOT_KEPT,
  );
  // One with a good token is surely from a machine of this deployment, so strangers must not push it out of sight.
  const latest = (data?.items ?? []).toSorted((a, b) => Number(b.good_token) - Number(a.good_token)).slice(0, SHOWN);
  const { ref, items, isBehind } = useStableList(latest, ({ request_id }) => request_id);
  return (
    <section ref={ref} class="card refusals" aria-label="Refused">
      <h2>
        Refused {total !== undefined && <small>{formatNumber(total)} did not count</small>}
        <a href={linkTo("/rejections", { handle: name, id: id ?? null })}>See all</a>
      </h2>
      <LoadError error={error} />
      <ul class="rows">
        {items.map((rejection) => (
          <RejectionEntry key={rejection.request_id} rejection={rejection} showsHandle={false} />
        ))}
      </ul>
      <PausedNote isBehind={isBehind} />
    </section>
  );
}
