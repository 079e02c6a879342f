// The stored facts about a handle. `Settings` and `Tally` are stored as JSON, so their keys are part of the data format.
import type { MachineTally } from "../machines/machine.js";
import type { RefusalCode } from "../problems/refusals.js";
import type { Note, Status } from "../signals/signal.js";
import { defaultValues, type StoredValues } from "./settings/table.js";

export const states = ["pending", "succeeded", "failed", "timed_out", "cancelled"] as const;
export type State = (typeof states)[number];
export type SettledState = Exclude<State, "pending">;

export function endedBadly(state: State): state is Exclude<SettledState, "succeeded"> {
  return state !== "pending" && state !== "succeeded";
}

export const outcomes = ["counted", "late", "duplicate", "progress"] as const;
export type Outcome = (typeof outcomes)[number];

/** A handle's settings as they are stored. The ids of `expect` are stored apart, since there can be 10,000. */
export interface Settings extends Omit<StoredValues, "expect"> {
  /** The length of `expect`, or null when any id may signal. */
  readonly expected: number | null;
}

/** As much of a refusal as the reason line may tell. `detail` and `id` are null unless a good token came with it. */
export interface RefusalDigest {
  readonly code: RefusalCode;
  readonly cause: string | null;
  readonly detail: string | null;
  readonly id: string | null;
}

/** See replacement/checkpoint.ts. */
export interface Checkpoint {
  /** A result from this time or before is an earlier one. */
  readonly atMs: number;
  /** The earlier successes that are still stored. */
  readonly successes: number;
  /** At most so many of them count. */
  readonly counted: number;
  /** What `counted` becomes when the handle's count is next raised. */
  readonly countedOnceGrown: number;
  /** Machines are being replaced, so any new result takes the place of its id's earlier one. */
  readonly isOpen: boolean;
}

/** Running totals of what a handle has heard, so that no signal has to count the others. */
export interface Tally {
  /** The stored successes, stale ones included. */
  readonly received: number;
  readonly failures: number;
  /** Failures under ids outside `expect`. They count as failures, but take no expected machine out of the running. */
  readonly strays: number;
  /** Ids that have reported progress and no result. */
  readonly inProgress: number;
  readonly late: number;
  readonly bytes: number;
  readonly nextAutomaticId: number;
  readonly boundTokens: number;
  readonly rejections: number;
  /** Those of them whose machines have since been forgotten or replaced. The reason line leaves them out. */
  readonly pastRejections?: number;
  readonly lastSignalMs?: number;
  readonly lastLateMs?: number;
  readonly lastRefusal?: RefusalDigest;
  /** The refusal that fails the handle under `fail_on_malformed`. */
  readonly malformed?: RefusalDigest;
  /** The total of rejections before `malformed` was set. It marks the refusals in the log that can take its place. */
  readonly fatalSince?: number;
  /** The first few ids that seem to have several senders. */
  readonly sharedIds?: readonly string[];
  /** The first few ids whose result went when another machine was named, and that have had none since. */
  readonly replacedIds?: readonly string[];
  /** When the handle's settlement was stored, until a snapshot holds it. For a timeout that is after the deadline. */
  readonly concludedMs?: number;
  readonly resetMs?: number;
  readonly checkpoint?: Checkpoint;
  /** The engine's newest plan, if it makes machines: since when, and whether it replaces any. See replacement/plans.ts. */
  readonly plan?: { readonly sinceMs: number; readonly replaces: boolean; readonly id?: string };
  /** The plans that would change the machines which were last named. */
  readonly plans?: readonly { readonly id: string; readonly replaces: boolean }[];
  /** When the engine last named its machines, and the plan that it was applying. */
  readonly named?: { readonly atMs: number; readonly planId?: string };
  /** The first missing ids of a long `expect`, and the position at which the search for more goes on. */
  readonly firstMissing?: { readonly ids: readonly string[]; readonly nextPosition: number };
}

export interface Handle {
  readonly id: string;
  readonly project: string;
  readonly name: string;
  readonly generation: number;
  readonly state: State;
  readonly settings: Settings;
  readonly tally: Tally;
  readonly machines: MachineTally;
  readonly createdMs: number;
  /** The last signal or change, from which `keep` runs. */
  readonly touchedMs: number;
  /** Null while the clock is held. */
  readonly startedMs: number | null;
  /** The earlier of the timeout's end and the idle timeout's. It stays as it was once the handle settles. */
  readonly deadlineMs: number | null;
  /** The start, or the last change of `timeout` since. An extension moves it on. */
  readonly timeoutFromMs: number | null;
  /** The start, or the last change of `idle_timeout` since. An extension moves it on. */
  readonly idleFromMs: number | null;
  readonly settledMs: number | null;
  /** The beginning of the reason line, as it was when the handle settled. */
  readonly headline: string | null;
}

/** The latest that one id has said. Progress without an id stands under the empty id. */
export interface SignalRecord {
  readonly id: string;
  readonly status: Status;
  readonly reason: string;
  readonly notes: readonly Note[];
  readonly source: string;
  readonly atMs: number;
  readonly late: boolean;
  /** The server chose the id. */
  readonly automatic: boolean;
  /** The id is not in the handle's `expect`. */
  readonly stray: boolean;
  readonly dataJson: string | null;
  readonly log: string | null;
  /** As in the signal. */
  readonly requestDigest?: string;
  /** As in the signal that gave it this status. */
  readonly sender?: string;
  /** See replacement/senders.ts. */
  readonly history?: readonly SignalRecord[];
}

export const emptyTally: Tally = {
  received: 0,
  failures: 0,
  strays: 0,
  inProgress: 0,
  late: 0,
  bytes: 0,
  nextAutomaticId: 1,
  boundTokens: 0,
  rejections: 0,
};

const { expect: defaultExpect, ...otherDefaults } = defaultValues;
export const defaultSettings: Settings = { ...otherDefaults, expected: defaultExpect?.length ?? null };

/** Whether the handle waits for someone to start its clock. */
export const isHeld = ({ state, startedMs }: Pick<Handle, "state" | "startedMs">) =>
  state === "pending" && startedMs === null;

/** The successes that are needed. */
export function getRequiredCount({ count, expected }: Settings): number {
  return count ?? expected ?? 1;
}
