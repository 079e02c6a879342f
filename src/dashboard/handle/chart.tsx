// Successes over time, against the count and the deadline. Positions are percentages, so it fits any width.
import { useNowMs } from "../clock.js";
import { formatNumber } from "../parts/text.js";
import { formatLocalTime } from "../parts/time.js";
import type { View } from "./load.js";

/** Room above the count's line and after the last moment, so that neither lies on the frame. */
const MARGIN = 1.04;

/** The x of each mark, to the nearest half percent, so that a thousand failures draw no more than fit. */
const distinct = (positions: number[]) => [...new Set(positions.map((x) => Math.round(x * 2) / 2))];

export function Chart({ handle, details: { arrivals, machines, rejections } }: View) {
  const nowMs = useNowMs();
  const pending = handle.settled_at === null;
  // A deadline that was never reached would squeeze a quick deployment into the left edge.
  const deadlineMatters = pending || handle.state === "timed_out";
  const deadlineMs = deadlineMatters && handle.deadline !== null ? Date.parse(handle.deadline) : null;
  const arrivalsMs = arrivals.map(([atMs]) => atMs);
  const failuresMs = machines.flatMap(({ signal }) => (signal?.status === "FAILURE" ? [Date.parse(signal.at)] : []));
  const refusalsMs = rejections.map(({ at }) => Date.parse(at));

  const heardMs = [...arrivalsMs, ...failuresMs];
  const startMs = Math.min(Date.parse(handle.started_at ?? handle.created_at), ...heardMs);
  const lastMs = Math.max(handle.settled_at === null ? nowMs : Date.parse(handle.settled_at), ...heardMs);
  const endMs = Math.max(lastMs, deadlineMs ?? 0, startMs + 1);
  const most = Math.max(handle.count, ...arrivals.map(([, received]) => received));

  const x = (ms: number) => (100 * (ms - startMs)) / (endMs - startMs) / MARGIN;
  const y = (received: number) => 100 - (100 * received) / most / MARGIN;
  const curve = `M0 100${arrivals.map(([atMs, received]) => `H${x(atMs)}V${y(received)}`).join("")}H${x(lastMs)}`;
  const marks = (times: number[]) =>
    distinct(times.filter((ms) => ms >= startMs && ms <= endMs).map(x))
      .map((at) => `M${at} 100v-9`)
      .join("");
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
          <path class="refusals" d={marks(refusalsMs)} />
          <path class="failures" d={marks(failuresMs)} />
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
        {refusalsMs.length > 0 && <span class="refusals">refusals</span>}
        {pending && <span class="now">now</span>}
        {deadlineMs !== null && <span class="deadline">deadline</span>}
      </p>
    </section>
  );
}
