// When a handle runs out of time, and when it may be deleted.
import type { Handle } from "./handle.js";

const toMs = (seconds: number) => Math.round(seconds * 1000);

export function computeTimeoutEndMs({ timeoutFromMs, settings }: Handle): number | null {
  return timeoutFromMs === null ? null : timeoutFromMs + toMs(settings.timeoutSeconds);
}

/** Null while the idle timeout does not run. */
function getIdleStartMs({ idleFromMs, settings, tally }: Handle): number | null {
  if (idleFromMs === null || settings.idleTimeoutSeconds === null || tally.lastSignalMs === undefined) return null;
  return Math.max(idleFromMs, tally.lastSignalMs);
}

function computeIdleEndMs(handle: Handle): number {
  return (getIdleStartMs(handle) ?? Infinity) + toMs(handle.settings.idleTimeoutSeconds ?? 0);
}

export function computeDeadlineMs(handle: Handle): number | null {
  const endsMs = computeTimeoutEndMs(handle);
  return endsMs === null ? null : Math.min(endsMs, computeIdleEndMs(handle));
}

/**
 * Moves the ends of both timeouts by moving the moments from which they run. So the one that was the earlier still is,
 * no later signal takes the time back, and a fresh clock has no trace of it.
 */
export function postpone(handle: Handle, seconds: number): Handle {
  const later = (ms: number | null) => (ms === null ? null : ms + toMs(seconds));
  const { timeoutFromMs, idleFromMs } = handle;
  return { ...handle, timeoutFromMs: later(timeoutFromMs), idleFromMs: later(getIdleStartMs(handle)) ?? idleFromMs };
}

/** Nothing counts at or after the deadline, however late anyone looks. */
export function isOverdue(handle: Handle, nowMs: number): boolean {
  return handle.state === "pending" && handle.deadlineMs !== null && nowMs >= handle.deadlineMs;
}

/** When retention may delete the handle. Never while it is pending. */
export function computeExpiryMs({ settledMs, touchedMs, settings }: Handle): number | null {
  if (settledMs === null || settings.keepSeconds === "forever") return null;
  return Math.min(Math.max(settledMs, touchedMs) + toMs(settings.keepSeconds), Number.MAX_SAFE_INTEGER);
}
