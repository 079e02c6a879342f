// A machine under the API's names, put together from its record and its result. It may have either, both or neither.
import type { Status } from "../signals/signal.js";
import { oneLine } from "../text/sanitize.js";
import { formatTime } from "../text/time.js";
import { getStageName, type Machine } from "./machine.js";
import type { MachineState } from "./vocabulary.js";

const REASON_CHARACTERS = 500;

export interface MachineResult {
  readonly id: string;
  readonly status: Exclude<Status, "PROGRESS">;
  readonly reason: string;
  readonly atMs: number;
  readonly isLate: boolean;
  readonly source: string;
}

/** The time to which a machine's present stage runs. Nothing is known of a lost one after its last contact. */
const getKnownUntilMs = ({ state, lastSeenMs }: Machine, nowMs: number) => (state === "lost" ? lastSeenMs : nowMs);

/** The clock may have been set back in between. */
const toSeconds = (fromMs: number, toMs: number) => Math.max(0, toMs - fromMs) / 1000;

function getMachineState(machine: Machine | undefined, result: MachineResult | undefined): MachineState {
  if (result === undefined) return machine?.state ?? "missing";
  return result.status === "SUCCESS" ? "succeeded" : "failed";
}

export function showMachine(
  id: string,
  machine: Machine | undefined,
  result: MachineResult | undefined,
  isStale: boolean,
  nowMs: number,
) {
  const untilMs = result?.atMs ?? (machine === undefined ? nowMs : getKnownUntilMs(machine, nowMs));
  const stages = (machine?.stages ?? []).map(([name, atMs, endMs = untilMs]) => ({
    name,
    at: formatTime(atMs),
    seconds: toSeconds(atMs, endMs),
  }));
  return {
    id,
    state: getMachineState(machine, result),
    stage: machine === undefined ? null : getStageName(machine),
    stages,
    reason: result === undefined ? null : oneLine(result.reason, REASON_CHARACTERS),
    stale: isStale,
    beats: Boolean(machine?.beats),
    first_seen_at: formatTime(machine?.firstSeenMs ?? result?.atMs ?? null),
    last_seen_at: formatTime(machine?.lastSeenMs ?? result?.atMs ?? null),
    lost_at: formatTime(machine?.lostMs ?? null),
    seconds: machine === undefined ? null : toSeconds(machine.firstSeenMs, untilMs),
  };
}

export type MachineView = ReturnType<typeof showMachine>;
