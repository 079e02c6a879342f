// One machine's stages, beside the fleet's usual times.
import type { Fleet, Machine } from "../../client/index.js";
import { printable } from "../../text/sanitize.js";
import { Waterfall, type Bar } from "../parts/waterfall.js";
import { formatSeconds, TimeInStage, type FoundMachine } from "./state.js";

/** A bar for each stage. The last has the colour of the machine's state. */
export function listBars({ stages, state, slow, first_seen_at }: FoundMachine): Bar[] {
  return stages.map(({ name, at, seconds }, index) => ({
    kind: index === stages.length - 1 && state !== "succeeded" ? state : name === slow?.stage ? "slow" : "passed",
    fromSeconds: (Date.parse(at) - Date.parse(first_seen_at ?? at)) / 1000,
    seconds,
  }));
}

const describeEnd = ({ state }: Machine) =>
  state === "booting" ? " so far" : state === "lost" ? " until it fell silent" : "";

export function MachineStages({ machine, usual }: { machine: FoundMachine; usual: Fleet["stages"] }) {
  if (machine.stages.length === 0) return null;
  const bars = listBars(machine);
  const rows = machine.stages.map(({ name, at, seconds }, index) => {
    const peers = usual.find((stage) => stage.name === name && stage.finished > 1);
    return {
      key: `${at} ${name}`,
      label: printable(name),
      description: (
        <>
          {index < bars.length - 1 ? (
            formatSeconds(seconds)
          ) : (
            <>
              <TimeInStage machine={machine} />
              {describeEnd(machine)}
            </>
          )}
          {typeof peers?.usual_seconds === "number" && `, usually ${formatSeconds(peers.usual_seconds)}`}
        </>
      ),
      bars: bars.slice(index, index + 1),
    };
  });
  return (
    <section class="card stack" aria-label="Stages">
      <h2>Stages</h2>
      <Waterfall rows={rows} />
    </section>
  );
}
