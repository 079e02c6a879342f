import { formatNumber } from "../parts/text.js";
import { RejectionEntry } from "../rejections/entry.js";
import { linkTo } from "../route.js";
import type { View } from "./load.js";

const REJECTIONS_SHOWN = 3;

export function Refused({ handle, details }: View) {
  if (handle.rejections === 0) return null;
  // One with a good token is surely from a machine of this deployment, so strangers must not push it out of sight.
  const shown = details.rejections.toSorted((a, b) => Number(b.good_token) - Number(a.good_token));
  return (
    <section class="card refusals" aria-label="Refused">
      <h2>
        Refused <small>{formatNumber(handle.rejections)} did not count</small>
        <a href={linkTo("/rejections", { handle: handle.name })}>See all</a>
      </h2>
      <ul class="rows">
        {shown.slice(0, REJECTIONS_SHOWN).map((rejection) => (
          <RejectionEntry key={rejection.request_id} rejection={rejection} named={false} />
        ))}
      </ul>
    </section>
  );
}
