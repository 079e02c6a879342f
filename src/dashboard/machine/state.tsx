// How a machine's id, its state and its time in a stage read, wherever it is shown.
import type { FoundMachines, Machine, MachineState } from "../../client/index.js";
import { printable } from "../../text/sanitize.js";
import { formatDuration } from "../../text/time.js";
import { spokenId } from "../../text/wording.js";
import { Badge } from "../parts/state.js";
import { shortenId } from "../parts/text.js";
import { Ago, useNowMs } from "../parts/time.js";
import { linkToMachine } from "../route.js";

export type FoundMachine = FoundMachines["items"][number];

/** In the order in which an operator wants to hear of them. */
export const machineStateNames: Record<MachineState, string> = {
  failed: "Failed",
  lost: "Lost",
  booting: "Booting",
  missing: "Missing",
  succeeded: "Succeeded",
};

export const machineStates = Object.keys(machineStateNames) as MachineState[];

/** Only its beats show that a machine is alive. One that just sends progress may have died since. */
export function MachineBadge({ machine: { state, beats } }: { machine: Pick<Machine, "state" | "beats"> }) {
  return <Badge shape={state}>{state === "booting" && beats ? "Alive" : machineStateNames[state]}</Badge>;
}

export const formatSeconds = (seconds: number) => (seconds < 0.5 ? "<1s" : formatDuration(seconds));

/** How long it has been in its last stage. That goes on counting while it boots. */
export function TimeInStage({ machine: { state, stages, first_seen_at, seconds } }: { machine: Machine }) {
  const nowMs = useNowMs();
  const { at, seconds: known } = stages.at(-1) ?? { at: first_seen_at, seconds };
  if (at === null || known === null) return null;
  return <>{formatSeconds(state === "booting" ? Math.max(known, (nowMs - Date.parse(at)) / 1000) : known)}</>;
}

/** Where a machine with no result is, as a sentence. */
export function StageSentence({ machine }: { machine: FoundMachine }) {
  const { state, stage, slow, last_seen_at } = machine;
  if (last_seen_at === null) return <>Nothing has been heard from it.</>;
  return (
    <>
      {stage === null ? (
        state === "lost" ? (
          "Ran"
        ) : (
          "Running"
        )
      ) : (
        <>
          {state === "lost" ? "Was in" : "In"} <b>{printable(stage)}</b>
        </>
      )}{" "}
      for{" "}
      <b>
        <TimeInStage machine={machine} />
      </b>
      {slow?.stage === stage && `, where others took ${formatSeconds(slow.usual_seconds)}`}. Last heard{" "}
      <Ago at={last_seen_at} />.
    </>
  );
}

export function MachineTags({ machine: { slow, late, stale, by_hand, refusal } }: { machine: FoundMachine }) {
  return (
    <>
      {slow !== null && (
        <span
          class="badge slow"
          title={`${formatSeconds(slow.seconds)} in ${printable(slow.stage)}, where others took ${formatSeconds(slow.usual_seconds)}`}
        >
          slow
        </span>
      )}
      {late && <span class="chip">late</span>}
      {stale && (
        <span class="chip" title="Machines have left, and this success may be one that no longer counts">
          may be stale
        </span>
      )}
      {by_hand && <span class="chip">by hand</span>}
      {refusal !== null && <span class="badge refused">refused: {refusal.cause ?? refusal.code}</span>}
    </>
  );
}

/** An id, in a sentence, that leads to its machine's page. */
export function MachineLink({ handle, id }: { handle: string; id: string }) {
  return (
    <a class="machine-link" href={linkToMachine(handle, id)}>
      {spokenId(shortenId(id))}
    </a>
  );
}
