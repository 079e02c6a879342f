// Stored facts as the API shows them.
import type * as Api from "../../api/responses.js";
import type { Caller } from "../../auth/roles.js";
import type { Claims } from "../../auth/tokens.js";
import type {
  Accepted,
  ApiKeyRow,
  DeliverySummary,
  ListedRejection,
  Report,
  StoredEvent,
  Webhook,
} from "../../engine/engine.js";
import type { SignalRecord } from "../../handles/handle.js";
import { summarizeHandle } from "../../handles/reports/summary.js";
import { formatTime } from "../../text/time.js";
import { buildCredentials } from "../../userdata/credentials.js";
import { hideFromReadKeys } from "../auth/api-keys.js";
import type { Service } from "../service.js";
import { RawJson } from "./json.js";

/** Gives what a machine needs to signal. */
export async function showCredentials({ settings, keyring }: Service, claims: Claims): Promise<Api.Credentials> {
  return buildCredentials(settings.publicUrl, claims.handleId, await keyring.sign(claims));
}

export function showHandle(report: Report): Api.Handle {
  return { ...summarizeHandle(report), expect: report.expect, missing: report.missing };
}

export function showSignal(caller: Caller, record: SignalRecord, brief = false): Api.Signal {
  const { id, status, reason, source, late, automatic, dataJson, log } = record;
  const secrets = brief ? {} : hideFromReadKeys(caller, { data: new RawJson(dataJson ?? "null"), log });
  return {
    id,
    status,
    reason,
    ...secrets,
    notes: [...record.notes],
    source,
    late,
    automatic,
    at: formatTime(record.atMs),
  };
}

export function showAccepted({ outcome, id, state, received, count, notes }: Accepted): Api.SignalAnswer {
  return { counted: outcome === "counted", outcome, id, state, received, count, notes };
}

export function showEvent(caller: Caller, { seq, atMs, generation, entry }: StoredEvent): Api.Event {
  const common = { seq, at: formatTime(atMs), generation };
  if (entry.type !== "rejected") return { ...common, ...entry };
  const { excerpt, excerpt_marks, ...rest } = entry;
  return { ...common, ...rest, ...hideFromReadKeys(caller, { excerpt, excerpt_marks }) };
}

export function showRejection(caller: Caller, row: ListedRejection): Api.Rejection {
  const { cause, detail, hint, source, user_agent, excerpt, excerpt_marks } = row.details;
  return {
    at: formatTime(row.at_ms),
    handle: row.handle_name === "" ? null : row.handle_name,
    labels: row.labels,
    id: row.sender_id,
    code: row.code,
    cause,
    detail,
    hint,
    source,
    user_agent,
    request_id: row.request_id,
    times: row.times,
    good_token: row.good_token === 1,
    ...hideFromReadKeys(caller, { excerpt, excerpt_marks }),
  };
}

export const showKey = ({ created_ms, ...caller }: ApiKeyRow): Api.ApiKey => ({
  ...caller,
  created_at: formatTime(created_ms),
});

export function showWebhookSummary({ name, project, target, created_ms }: Webhook): Api.WebhookSummary {
  return { name, project, ...target, created_at: formatTime(created_ms) };
}

export const showWebhook = (webhook: Webhook): Api.Webhook => ({
  ...showWebhookSummary(webhook),
  secret: webhook.secret,
});

export function showDelivery(row: DeliverySummary): Api.Delivery {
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
