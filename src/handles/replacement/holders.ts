// What the machines that an engine names mean for their handle: whether the list can be right, and which tasks take away
// what their predecessors reported. instances.ts has the rules for the machines of a single token.
import { invalid, invalidFields } from "../../problems/problem.js";
import { quote } from "../../text/sanitize.js";
import type { Handle } from "../handle.js";
import type { Task } from "../tasks.js";
import { findTurnovers, getGroupCutMs, type InstanceName, type Instances, type PlanIds } from "./instances.js";
import { mayReplace } from "./plans.js";

/** Whoever holds one token, with the names that the engine gives for its machines. */
export interface Holder {
  /** Null for the group that shares the handle's own token. */
  readonly id: string | null;
  /** A plan may have an id that has no token yet. */
  readonly hasToken: boolean;
  readonly before: Instances | undefined;
  readonly names: readonly InstanceName[];
}

export function requireValidHolders(handle: Handle, holders: readonly Holder[]): void {
  const unbound = holders.find(({ hasToken }) => !hasToken);
  if (unbound !== undefined)
    throw invalid(
      `The id ${quote(unbound.id ?? "")} has no bound token, so no machine can signal as it.`,
      "Use the id that the machine's userdata was made for. If its token was revoked, make that userdata anew.",
    );
  const omitted = holders.find(({ id, before, names }) => id !== null && names.length === 0 && before?.names.length);
  if (omitted !== undefined && handle.settings.expected !== null)
    throw invalidFields(
      ["machines"],
      `machines leaves out ${quote(omitted.id ?? "")}, which has a machine and is still in expect.`,
      "A handle has one wait, which lists all its machines. If that one is gone, take it out of expect.",
    );
  const machines = holders.reduce((sum, { names }) => sum + names.length, 0);
  if (machines > 1 && handle.settings.count === null && handle.settings.expected === null)
    throw invalid(
      `There are ${machines} machines, but the handle has neither count nor expect, so the first success would pass for all.`,
      "Give the handle the ids to expect, or the count that it needs.",
    );
}

export function listReplacementTasks(handle: Handle, holders: readonly Holder[], ids: PlanIds, nowMs: number): Task[] {
  const found = holders.map((each) => ({ ...each, turnovers: findTurnovers(each.before, each.names, ids, nowMs) }));
  const group = found.find(({ id }) => id === null);
  if (group !== undefined)
    return group.turnovers.map(({ cut, stayed }) => ({
      kind: "replaceMembers",
      cutMs: getGroupCutMs(handle, cut, nowMs),
      stayed,
    }));
  const cuts = found.flatMap(({ id, names, turnovers }) =>
    id === null ? [] : turnovers.slice(-1).map(({ cut }) => ({ id, isNamed: names.length > 0, ...cut })),
  );
  return cuts.length === 0 ? [] : [{ kind: "replaceMachines", cuts }];
}

/**
 * Tells whether new names call for a fresh clock although no result is taken away. The clock may be running from a wait
 * that was interrupted. And a new revision may have forgotten a failure, which readers must not be told of.
 */
export function needsFreshClock({ state, startedMs, settings, tally }: Handle): boolean {
  return (state === "pending" && startedMs !== null && settings.start === "manual") || mayReplace(tally);
}
