// Successes over time, against the count and the deadline. Positions are percentages, so it fits any width.
import { keepPreviousData } from "@tanstack/preact-query";
import type { HandleSummary } from "../../client/index.js";
import { NOT_KEPT, ONCE, useLoad } from "../cache.js";
import { formatNumber } from "../parts/text.js";
import { formatLocalTime, useNowMs } from "../parts/time.js";
import { useSession } from "../session.js";

/** Room above the count's line and after the last moment, so that neither lies on the frame. */
const MARGIN = 1.04;

export function Chart({ handle }: { handle: HandleSummary }) {
  const { client } = useSession();
  const { name, id, generation, received, failures } = handle;
  // The points change only with the results.
  const { data } = useLoad(
    ["arrivals", id, generation, received, failures],
    (signal) => client.getArrivals(name, { signal }),
    {
      ...ONCE,
      ...NOT_KEPT,
      placeholderData: keepPreviousData,
    },
  );
  const nowMs = useNowMs();
  const pending = handle.settled_at === null;
  // A deadline that was never reached would squeeze a quick deployment into the left edge.
  const deadlineMatters = pending || handle.state === "timed_out";
  const deadlineMs = deadlineMatters && handle.deadline !== null ? Date.parse(handle.deadline) : null;
  const points = (data?.points ?? []).map((point) => ({ ...point, atMs: Date.parse(point.at) }));
  if (handle.count === 1 || points.length === 0) return null;
  const heardMs = points.map(({ atMs }) => atMs);
  const failuresMs = points.flatMap(({ atMs, failures }, at) =>
    failures > (points[at - 1]?.failures ?? 0) ? atMs : [],
  );
  const startMs = Math.min(Date.parse(handle.started_at ?? handle.created_at), ...heardMs);
  const lastMs = Math.max(handle.settled_at === null ? nowMs : Date.parse(handle.settled_at), ...heardMs);
  const endMs = Math.max(lastMs, deadlineMs ?? 0, startMs + 1);
  const most = Math.max(handle.count, ...points.map(({ successes }) => successes));

  const x = (ms: number) => (100 * (ms - startMs)) / (endMs - startMs) / MARGIN;
  const y = (successes: number) => 100 - (100 * successes) / most / MARGIN;
  const curve = `M0 100${points.map(({ atMs, successes }) => `H${x(atMs)}V${y(successes)}`).join("")}H${x(lastMs)}`;
  const marks = failuresMs.map((ms) => `M${x(ms)} 100v-9`).join("");
  const description = `${handle.received} of ${handle.count} successes since ${formatLocalTime(startMs)}`;

  return (
    <section class="card stack arrivals" aria-label="Arrivals">
      <h2>Arrivals</h2>
      <div class="chart">
        <div class="scale fine">
          <span>{formatNumber(most)}</span>
          <span>0</span>
        </div>
        <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label={description}>
          <path class="area" d={`${curve}V100z`} />
          <path class="needed" d={`M0 ${y(handle.count)}H100`} />
          {deadlineMs !== null && <path class="deadline" d={`M${x(deadlineMs)} 0V100`} />}
          {pending && <path class="now" d={`M${x(nowMs)} 0V100`} />}
          <path class="successes" d={curve} />
          <path class="failures" d={marks} />
        </svg>
        <div class="times fine">
          <span>{formatLocalTime(startMs)}</span>
          <span>
            {endMs === deadlineMs && "deadline "}
            {formatLocalTime(endMs)}
          </span>
        </div>
      </div>
      <p class="line key fine">
        <span class="successes">successes</span>
        <span class="needed">needed</span>
        {failuresMs.length > 0 && <span class="failures">failures</span>}
        {pending && <span class="now">now</span>}
        {deadlineMs !== null && <span class="deadline">deadline</span>}
      </p>
    </section>
  );
}
