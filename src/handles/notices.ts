// Which entries of a timeline webhooks are told of, and what they are told.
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
