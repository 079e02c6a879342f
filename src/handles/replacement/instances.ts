// An engine that plans first may replace a machine and leave its userdata as it is, and so its token too. It tells the
// server twice: in the plan, that a machine is about to be made, and afterwards, what its machines are now called. When
// a name has changed, whoever had been heard from by the time of the plan was an earlier machine.
//
// Many plans are never applied, so a plan counts only once the engine says that it was.
// `Instances` is stored as JSON, so its keys are part of the data format.
import type { Handle } from "../handle.js";
import type { Cutoff } from "./senders.js";

export const APPLIED_PLANS_KEPT = 8;
/** A saved plan may be applied after many others have been made and dropped. */
export const OPEN_PLANS_KEPT = 32;

/** Null stands for a machine that is about to be made. */
export type InstanceName = string | null;

export interface PlanIds {
  /** A plan with no id is taken to be applied. */
  readonly planId?: string;
  /** The last plans that were applied, oldest first, with one that is being applied now. Undefined if not known. */
  readonly applied?: readonly string[];
}

export type Naming = PlanIds & { readonly isPlanned: boolean } & (
    | { readonly group: readonly InstanceName[] }
    /** Null when a plan does not know the ids. */
    | { readonly machines: readonly (readonly [id: string, name: InstanceName])[] | null }
  );

interface Plan {
  readonly id?: string;
  readonly atMs: number;
  /** The machines that existed by then, and had not been named. */
  readonly found: readonly string[];
  readonly makes: boolean;
  readonly isApplied: boolean;
}

/** The machines that hold one token: one for a bound token, and a group for the handle's own. */
export interface Instances {
  readonly names: readonly string[];
  /** When the names last changed. Undefined until there have been any. */
  readonly namedMs?: number;
  /** Those since they were last named, oldest first. */
  readonly plans?: readonly Plan[];
}

const listKnown = (names: readonly InstanceName[]) => [...new Set(names.filter((name) => name !== null))].sort();

export function hasNames(instances: Instances | undefined, names: readonly InstanceName[]): boolean {
  return !names.includes(null) && listKnown(names).join() === (instances?.names ?? []).join();
}

function markApplied(plans: readonly Plan[] = [], applied: readonly string[] = []): Plan[] {
  return plans.map((each) =>
    each.id !== undefined && applied.includes(each.id) ? { ...each, isApplied: true } : each,
  );
}

/** Adds a plan that would give the machines these names, and drops old plans past the limits. */
export function recordPlan(
  before: Instances | undefined,
  names: readonly InstanceName[],
  { planId, applied }: PlanIds,
  nowMs: number,
) {
  const plans = markApplied(before?.plans, applied).filter(({ id }) => id === undefined || id !== planId);
  const stored = new Set(before?.names);
  const found = listKnown(names).filter((each) => !stored.has(each));
  const makes = names.includes(null);
  // A plan with no id may be a repeat in the middle of an apply, and so have names of machines that this has made.
  if (makes || (found.length > 0 && planId !== undefined))
    plans.push({ id: planId, atMs: nowMs, found, makes, isApplied: planId === undefined });
  const done = plans.filter((each) => each.isApplied && each.makes);
  const open = plans.filter((each) => !done.includes(each));
  // The first was made when the named machines were all there, and the later ones may only be tries at finishing it.
  const kept = [...done.slice(0, 1), ...done.slice(-APPLIED_PLANS_KEPT), ...open.slice(-OPEN_PLANS_KEPT)];
  return plans.length === 0 ? before : { names: [], ...before, plans: plans.filter((each) => kept.includes(each)) };
}

/** Stores what the machines are now called, which closes every plan. */
export function recordNames(
  before: Instances | undefined,
  names: readonly InstanceName[],
  nowMs: number,
): Instances | undefined {
  if (before === undefined && names.length === 0) return undefined;
  return { names: listKnown(names), namedMs: (hasNames(before, names) ? before?.namedMs : undefined) ?? nowMs };
}

/** Tells whether a plan with these names takes away a machine that may have reported. It is noted in `instances`. */
export function isReplacing(instances: Instances | undefined, names: readonly InstanceName[]): boolean {
  if (instances === undefined) return false;
  if (instances.namedMs === undefined)
    return names.includes(null) || (instances.plans ?? []).some(({ makes, isApplied }) => makes && isApplied);
  const planned = new Set(names);
  return instances.names.some((each) => !planned.has(each));
}

/** A moment at which some machines may have been replaced. */
interface Turnover {
  /** How many of the present machines were there by then. */
  readonly stayed: number;
  readonly cut: Cutoff;
}

/** Gives each time at which earlier machines may have gone, oldest first. */
export function findTurnovers(
  before: Instances | undefined,
  given: readonly InstanceName[],
  { applied }: PlanIds,
  nowMs: number,
) {
  if (before === undefined) return [];
  const names = listKnown(given);
  const plans = markApplied(before.plans, applied);
  const listFound = (some: readonly Plan[]) => new Set([...before.names, ...some.flatMap(({ found }) => found)]);
  const countStayed = (known: ReadonlySet<string>) => names.filter((each) => known.has(each)).length;
  // With no word of which plan this apply carries out, a machine that no plan has found is the work of the last.
  const isUnexplained = applied === undefined && countStayed(listFound(plans)) < names.length;
  const guess = isUnexplained ? plans.findLast(({ makes }) => makes) : undefined;

  const carriedOut = plans.filter((each) => each.makes && (each.isApplied || each === guess));
  const turnovers = carriedOut.flatMap((each, index): Turnover | [] => {
    const known = listFound(plans.slice(0, plans.indexOf(each) + 1));
    const stayed = countStayed(known);
    // An apply that stopped early may have made a machine of which nobody has told.
    const mayHaveLeft = stayed < known.size || index > 0 || before.namedMs === undefined;
    return stayed < names.length && mayHaveLeft ? { stayed, cut: { atMs: each.atMs, isExact: true } } : [];
  });
  const stayed = countStayed(listFound([]));
  if (turnovers.length > 0 || stayed === before.names.length) return turnovers;
  const hasJoined = stayed < names.length;
  return [{ stayed, cut: { atMs: hasJoined ? (before.namedMs ?? nowMs) : nowMs, isExact: !hasJoined } }];
}

/** With no plan to go by, the members that made a group succeed are the earlier ones, and otherwise all may be. */
export function getGroupCutMs({ state, settledMs }: Handle, { atMs, isExact }: Cutoff, nowMs: number): number {
  return isExact ? atMs : state === "succeeded" ? Math.max(atMs, settledMs ?? nowMs) : nowMs;
}
