// When a handle runs out of time, and when it may be deleted.
import type { Handle } from "./handle.js";

const toMs = (seconds: number) => Math.round(seconds * 1000);

export function timeoutEndsMs({ timeoutFromMs, settings }: Handle): number | null {
  return timeoutFromMs === null ? null : timeoutFromMs + toMs(settings.timeoutSeconds);
}

function idleEndsMs({ idleFromMs, settings, tally }: Handle): number {
  if (idleFromMs === null || settings.idleTimeoutSeconds === null || tally.lastSignalMs === undefined) return Infinity;
  return Math.max(idleFromMs, tally.lastSignalMs) + toMs(settings.idleTimeoutSeconds);
}

export function deadlineOf(handle: Handle): number | null {
  const endsMs = timeoutEndsMs(handle);
  return endsMs === null ? null : Math.min(endsMs, idleEndsMs(handle));
}

/** Nothing counts at or after the deadline, however late anyone looks. */
export function isOverdue(handle: Handle, nowMs: number): boolean {
  return handle.state === "pending" && handle.deadlineMs !== null && nowMs >= handle.deadlineMs;
}

/** When retention may delete the handle. Never while it is pending. */
export function expiryOf({ settledMs, touchedMs, settings }: Handle): number | null {
  if (settledMs === null || settings.keepSeconds === "forever") return null;
  return Math.min(Math.max(settledMs, touchedMs) + toMs(settings.keepSeconds), Number.MAX_SAFE_INTEGER);
}
