// Which entries of a timeline webhooks are told of, what they are told, and when a delivery is tried again.
import { formatTime } from "../text/time.js";
import type { Entry, EventGroup, WebhookEvent } from "./events.js";
import type { Handle } from "./handle.js";
import { summarizeHandle } from "./reports/summary.js";

export const deliveryStates = ["pending", "delivered", "abandoned"] as const;

export interface Notice {
  readonly handle: Handle;
  readonly event: WebhookEvent;
  /** Most servers have no webhook, so the body is made only when it is needed. */
  readonly payload: () => string;
}

/** Refusals without a good token are in another group, and send nothing. */
export function buildNotice(handle: Handle, group: EventGroup, entry: Entry, nowMs: number): Notice | undefined {
  const notice = (event: WebhookEvent, atMs: number, data: () => object): Notice => ({
    handle,
    event,
    payload: () => JSON.stringify({ type: event, timestamp: formatTime(atMs), data: data() }),
  });
  if (entry.type === "settled" && entry.state !== "pending") {
    return notice(`handle.${entry.state}`, handle.settledMs ?? nowMs, () =>
      summarizeHandle({ handle, reason: entry.reason }),
    );
  }
  const describeHandle = () => ({ handle: handle.name, project: handle.project, labels: handle.settings.labels });
  if (entry.type === "lost") {
    const { id, stage, last_seen_at } = entry;
    return notice("machine.lost", nowMs, () => ({ ...describeHandle(), id, stage, last_seen_at }));
  }
  if (entry.type !== "rejected" || group !== "refusal") return undefined;
  const { id, code, cause, detail, hint, source, request_id } = entry;
  return notice("signal.rejected", nowMs, () => ({
    ...describeHandle(),
    id,
    code,
    cause,
    detail,
    hint,
    source,
    request_id,
  }));
}

/** It names no handle and has no state, so a receiver that never looks at `type` still finds no verdict in it. */
export function buildTestPayload({ name, project }: { name: string; project: string }, nowMs: number): string {
  return JSON.stringify({ type: "webhook.test", timestamp: formatTime(nowMs), data: { webhook: name, project } });
}

const HOUR = 3600;
/** They add up to a day and a bit. */
const RETRY_SECONDS = [2, 5, 15, 60, 300, 900, HOUR / 2, HOUR, 2 * HOUR, 4 * HOUR, 8 * HOUR, 10 * HOUR];
const TRIED_FOR_MS = 24 * HOUR * 1000;

/** A receiver cannot put its own deliveries off for longer than this at a time. */
const ASKED_LIMIT_MS = HOUR * 1000;

/** The pause that a Retry-After asks for, in seconds or as a date. 0 when it is absent or makes no sense. */
export function parseRetryAfterMs(retryAfter: string | undefined, nowMs: number): number {
  if (retryAfter === undefined) return 0;
  const ms = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - nowMs;
  return ms > 0 ? Math.min(ms, ASKED_LIMIT_MS) : 0;
}

/**
 * When to try again after this many attempts, or null to give up. Restarts add attempts and outages add age, so a
 * delivery is given up only when it has had its share of both.
 */
export function scheduleRetryMs(attempts: number, createdMs: number, nowMs: number, askedMs = 0): number | null {
  const seconds = RETRY_SECONDS[attempts - 1];
  if (seconds === undefined && nowMs - createdMs >= TRIED_FOR_MS) return null;
  return nowMs + Math.max((seconds ?? HOUR) * 1000, askedMs);
}
