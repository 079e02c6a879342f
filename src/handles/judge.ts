// The rules that take a pending handle to a settled state by itself.
import { computeDeadlineMs, isOverdue } from "./clock.js";
import { getRequiredCount, type Handle, type SettledState } from "./handle.js";
import { isShort } from "./replacement/checkpoint.js";

export function settle(handle: Handle, state: SettledState, atMs: number): Handle {
  return { ...handle, state, settledMs: atMs };
}

/** So many expected machines have failed that the others cannot reach the count. */
export function hasTooFewLeft({ settings, tally }: Handle): boolean {
  return settings.expected !== null && settings.expected - (tally.failures - tally.strays) < getRequiredCount(settings);
}

function hasFailed(handle: Handle): boolean {
  const { settings, tally } = handle;
  const malformed = settings.failOnMalformed && tally.malformed !== undefined;
  return tally.failures > settings.maxFailures || hasTooFewLeft(handle) || malformed;
}

/** Settles a handle whose time has run out. This comes before anything else that happens to it. */
export function expire(handle: Handle, nowMs: number): Handle {
  return isOverdue(handle, nowMs) ? settle(handle, "timed_out", handle.deadlineMs ?? nowMs) : handle;
}

/** With `lost_after`, times a running handle out once its lost and failed machines are more than it tolerates. */
export function expireByLoss(handle: Handle, atMs: number): Handle {
  const { state, startedMs, settings, tally, machines } = handle;
  if (state !== "pending" || startedMs === null || settings.lostAfterSeconds === null) return handle;
  const hasLostTooMany = machines.lost > 0 && machines.lost + tally.failures > settings.maxFailures;
  return hasLostTooMany ? settle(handle, "timed_out", atMs) : handle;
}

/** Brings a pending handle's deadline and state in line with its facts, after any change to them. */
export function judge(changed: Handle, nowMs: number): Handle {
  if (changed.state !== "pending") return changed;
  const deadlineMs = computeDeadlineMs(changed);
  const handle = deadlineMs === changed.deadlineMs ? changed : { ...changed, deadlineMs };
  if (handle.startedMs === null) return handle;
  if (hasFailed(handle)) return settle(handle, "failed", nowMs);
  return isShort(handle) ? handle : settle(handle, "succeeded", nowMs);
}
