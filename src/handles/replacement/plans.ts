// One plan may replace a database machine and also make a web machine that reads the database's data. The web machine
// must not get the old database's. So a handle keeps track of its engine's plans, and holds its data back meanwhile.
import type { Handle, Tally } from "../handle.js";
import { OPEN_PLANS_KEPT, type PlanIds } from "./instances.js";

/** `change` is undefined for a plan that has the machines which are named already. */
export function notePlan(
  { plan: last, plans = [] }: Tally,
  change: { replaces: boolean } | undefined,
  { planId, applied = [] }: PlanIds,
  nowMs: number,
): Pick<Tally, "plan" | "plans"> {
  if (change === undefined) {
    // One that was applied has left the machines as they were. Any other may still be applied.
    const open = plans.filter(({ id }) => !applied.includes(id));
    return { plan: undefined, plans: open.length === 0 ? undefined : open };
  }
  const others = plans.filter(({ id }) => id !== planId);
  const all = (planId === undefined ? others : [...others, { id: planId, ...change }]).slice(-OPEN_PLANS_KEPT);
  return {
    plan: { sinceMs: last?.sinceMs ?? nowMs, replaces: change.replaces || (last?.replaces ?? false), id: planId },
    plans: all.length === 0 ? undefined : all,
  };
}

export function endPlans(
  { plans }: Tally,
  { applied }: PlanIds,
  nowMs: number,
): Pick<Tally, "plan" | "plans" | "named"> {
  return { plan: undefined, plans: undefined, named: { atMs: nowMs, planId: applied?.at(-1) ?? plans?.at(-1)?.id } };
}

export const hasPlans = ({ plan, plans }: Tally) => plan !== undefined || plans !== undefined;

export const mayReplace = ({ plan, plans = [] }: Tally) => [plan, ...plans].some((each) => each?.replaces);

/** When, at the latest, and by which plans a reader's machine may have been made. */
export interface ReaderOrigin {
  readonly madeMs: number;
  readonly planIds: readonly string[];
}

export function findReaderOrigin({ tally, createdMs }: Handle, hasRevision: boolean): ReaderOrigin {
  const { plan, plans = [], named, resetMs = createdMs } = tally;
  return {
    madeMs: plan === undefined ? Math.max(named?.atMs ?? 0, hasRevision ? resetMs : 0) : Number.MAX_SAFE_INTEGER,
    planIds: [...plans.map(({ id }) => id), named?.planId].filter((id) => id !== undefined),
  };
}

/** Where both handles know their plans by id, only the same plan counts. Otherwise the time has to tell. */
export function isHeldBack({ tally: { plan, plans = [] } }: Handle, { madeMs, planIds }: ReaderOrigin): boolean {
  const lacksIds = plan?.id === undefined || planIds.length === 0;
  if (plan?.replaces === true && lacksIds && madeMs >= plan.sinceMs) return true;
  return plans.some(({ id, replaces }) => replaces && planIds.includes(id));
}
