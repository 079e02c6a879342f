// Stored facts as the API shows them.
import type * as Api from "../api/responses.js";
import type { Caller } from "../auth/roles.js";
import { getRequiredCount, type SignalRecord } from "../handles/handle.js";
import { summarizeHandle } from "../handles/summary.js";
import type { ApiKeyRow } from "../store/api-keys.js";
import type { Accepted } from "../store/arrivals.js";
import type { DeliveryRow } from "../store/deliveries.js";
import type { StoredRejection } from "../store/rejections.js";
import type { Report } from "../store/reports.js";
import type { StoredEvent } from "../store/timeline.js";
import type { Webhook } from "../store/webhooks.js";
import { RawJson } from "../text/raw-json.js";
import { formatTime } from "../text/time.js";
import { unlessRead } from "./access.js";

export function handleView(report: Omit<Report, "lastSeq">): Api.Handle {
  return { ...summarizeHandle(report), expect: report.expect, missing: report.missing };
}

export function signalView(caller: Caller, record: SignalRecord, brief = false): Api.Signal {
  const { id, status, reason, source, late, dataJson, log } = record;
  const secrets = brief ? {} : unlessRead(caller, { data: new RawJson(dataJson ?? "null"), log });
  return { id, status, reason, ...secrets, notes: [...record.notes], source, late, at: formatTime(record.atMs) };
}

/** Put together as text, since an object would reorder ids that are numbers and lose one named __proto__. */
export function dataView(results: readonly { id: string; data: string | null }[]): RawJson {
  return new RawJson(`{${results.map(({ id, data }) => `${JSON.stringify(id)}:${data ?? "null"}`).join()}}`);
}

export function answerView({ handle, id, outcome, notes }: Accepted): Api.SignalAnswer {
  const { state, tally, settings } = handle;
  return {
    counted: outcome === "counted",
    outcome,
    id,
    state,
    received: tally.received,
    count: getRequiredCount(settings),
    notes,
  };
}

export function eventView(caller: Caller, { seq, atMs, generation, entry }: StoredEvent): Api.Event {
  const common = { seq, at: formatTime(atMs), generation };
  if (entry.type !== "rejected") return { ...common, ...entry };
  const { excerpt, ...rest } = entry;
  return { ...common, ...rest, ...unlessRead(caller, { excerpt }) };
}

export function rejectionView(caller: Caller, row: StoredRejection): Api.Rejection {
  const { excerpt, ...details } = row.details;
  return {
    at: formatTime(row.at_ms),
    handle: row.handle_name === "" ? null : row.handle_name,
    code: row.code,
    ...details,
    request_id: row.request_id,
    times: row.times,
    good_token: row.good_token === 1,
    ...unlessRead(caller, { excerpt }),
  };
}

export const keyView = ({ name, role, project, created_ms }: ApiKeyRow): Api.ApiKey => ({
  name,
  role,
  project,
  created_at: formatTime(created_ms),
});

export function webhookSummaryView({ name, project, target, created_ms }: Webhook): Api.WebhookSummary {
  return { name, project, ...target, created_at: formatTime(created_ms) };
}

export const webhookView = (webhook: Webhook): Api.Webhook => ({
  ...webhookSummaryView(webhook),
  secret: webhook.secret,
});

export function deliveryView(row: DeliveryRow): Api.Delivery {
  return {
    id: row.id,
    event: row.event,
    handle: row.handle_name,
    state: row.state,
    attempts: row.attempts,
    last_error: JSON.parse(row.last_error ?? "null") as string | null,
    created_at: formatTime(row.created_ms),
    next_attempt_at: formatTime(row.next_attempt_ms),
  };
}
