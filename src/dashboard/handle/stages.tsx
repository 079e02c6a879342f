// Where a boot's time usually goes, and who is far behind.
import type { Fleet } from "../../client/index.js";
import { printable } from "../../text/sanitize.js";
import { formatSeconds, MachineLink } from "../machine/state.js";
import { useStableList } from "../parts/stable-list.js";
import { formatNumber } from "../parts/text.js";
import { Waterfall, type WaterfallRow } from "../parts/waterfall.js";
import { buildMachineListLink } from "./machine-filter.js";

function toRow(handle: string, stage: Fleet["stages"][number]): WaterfallRow {
  const { name, finished, current, lost, failed, slow, start_seconds, usual_seconds, slowest_seconds, slowest_id } =
    stage;
  const isAlone = finished + current + failed === 1;
  const counts = [
    ["booting", current - lost, "in it"],
    ["lost", lost, "lost"],
    ["failed", failed, "failed"],
  ] as const;
  const tone = slow > 0 ? "slow" : failed > 0 ? "failed" : lost > 0 ? "lost" : current > 0 ? "booting" : "passed";
  return {
    key: name,
    label: printable(name),
    description: (
      <>
        {isAlone ? (
          formatSeconds(slowest_seconds)
        ) : (
          <>
            {usual_seconds !== null && `usually ${formatSeconds(usual_seconds)}, `}
            <span class={slow > 0 ? "slow toned" : undefined}>longest {formatSeconds(slowest_seconds)}</span>{" "}
            <MachineLink handle={handle} id={slowest_id} />
          </>
        )}
        {counts.map(
          ([state, amount, words]) =>
            amount > 0 && (
              <a key={state} class={`badge ${state}`} {...buildMachineListLink({ stage: name, state })}>
                {formatNumber(amount)} {words}
              </a>
            ),
        )}
      </>
    ),
    bars: [
      { kind: `${tone} reach`, fromSeconds: start_seconds, seconds: slowest_seconds },
      {
        kind: usual_seconds === null ? tone : "passed",
        fromSeconds: start_seconds,
        seconds: usual_seconds ?? slowest_seconds,
      },
    ],
  };
}

export function FleetStages({ fleet: { handle, stages, other_stages, slow_count } }: { fleet: Fleet }) {
  const { ref, items } = useStableList(stages, ({ name }) => name);
  if (items.length === 0) return null;
  return (
    <section ref={ref} class="card stack" aria-label="Stages">
      <h2>
        Stages <small>the usual time, and the longest</small>
        {slow_count > 0 && (
          <a {...buildMachineListLink({ slow: "true" })}>{formatNumber(slow_count)} far slower than the rest</a>
        )}
      </h2>
      <Waterfall rows={items.map((stage) => toRow(handle.name, stage))} />
      {other_stages && <p class="fine">Rarer stages are left out. Each machine's page has all of its own.</p>}
    </section>
  );
}
