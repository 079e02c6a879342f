// The deliveries table: the queue of webhook messages.
import { randomUUID } from "node:crypto";
import type { WebhookEvent } from "../../handles/events.js";
import type { Handle } from "../../handles/handle.js";
import type { deliveryStates } from "../../handles/notices.js";
import type { Sql } from "../database.js";
import { BATCH_ROWS, Conditions, nextPosition } from "../statements.js";

export type DeliveryRow = {
  id: string;
  webhook_id: string;
  handle_id: string;
  handle_name: string;
  event: WebhookEvent;
  payload: string;
  state: (typeof deliveryStates)[number];
  attempts: number;
  last_error: string | null;
  position: number;
  created_ms: number;
  next_attempt_ms: number | null;
};

export type DeliverySummary = Omit<DeliveryRow, "webhook_id" | "handle_id" | "payload">;

export interface NewDelivery {
  readonly webhookId: string;
  readonly handle: Handle;
  readonly event: WebhookEvent;
  readonly payload: string;
}

export function insertDeliveries(sql: Sql, deliveries: readonly NewDelivery[], nowMs: number): Promise<void> {
  const rows = deliveries.map(({ webhookId, handle, event, payload }): DeliveryRow => ({
    id: `msg_${randomUUID().replaceAll("-", "")}`,
    webhook_id: webhookId,
    handle_id: handle.id,
    handle_name: handle.name,
    event,
    payload,
    state: "pending",
    attempts: 0,
    last_error: null,
    position: nextPosition(nowMs),
    created_ms: nowMs,
    next_attempt_ms: nowMs,
  }));
  return sql.insert("deliveries", rows);
}

/** Makes one batch of the deliveries that wait for a retry due now, and gives its size. */
export async function makeDeliveriesDue(sql: Sql): Promise<number> {
  const nowMs = await sql.now();
  const rows = await sql.query(
    `UPDATE deliveries SET next_attempt_ms = ? WHERE next_attempt_ms > ? AND id IN (
       SELECT id FROM deliveries WHERE webhook_id IN (SELECT id FROM webhooks) AND next_attempt_ms > ? LIMIT ?
     ) RETURNING id`,
    [nowMs, nowMs, nowMs, BATCH_ROWS],
  );
  return rows.length;
}

export async function listDueWebhookIds(sql: Sql): Promise<string[]> {
  const due = "SELECT 1 FROM deliveries WHERE webhook_id = webhooks.id AND next_attempt_ms <= ?";
  const nowMs = await sql.now();
  const text = `SELECT id FROM webhooks WHERE coalesce(paused_until_ms, 0) <= ? AND EXISTS (${due})`;
  const rows = await sql.query<{ id: string }>(text, [nowMs, nowMs]);
  return rows.map(({ id }) => id);
}

export interface Lease {
  readonly limit: number;
  readonly leaseMs: number;
  readonly sending: readonly string[];
}

/**
 * Takes due deliveries for `leaseMs`. Of two nodes that pick the same row, the second finds it no longer due. Those that
 * this node is `sending` are left out, even if their leases have run out.
 */
export async function leaseDeliveries(sql: Sql, webhookId: string, { limit, leaseMs, sending }: Lease) {
  const nowMs = await sql.now();
  const due = new Conditions().add("webhook_id = ? AND next_attempt_ms <= ?", webhookId, nowMs);
  for (const id of sending) due.add("id <> ?", id);
  const rows = await sql.query<DeliveryRow>(
    `UPDATE deliveries SET attempts = attempts + 1, next_attempt_ms = ? WHERE next_attempt_ms <= ? AND id IN (
       SELECT id FROM deliveries WHERE ${due.text} ORDER BY next_attempt_ms, position LIMIT ?
     ) RETURNING *`,
    [nowMs + leaseMs, nowMs, ...due.values, limit],
  );
  return rows.sort((a, b) => a.position - b.position);
}

/** Changes nothing if another node has ended the delivery meanwhile. A success keeps the error before it. */
export async function saveAttempt(
  sql: Sql,
  id: string,
  { state, nextMs, error }: { state: DeliveryRow["state"]; nextMs: number | null; error: string | null },
): Promise<void> {
  await sql.query(
    `UPDATE deliveries SET state = ?, next_attempt_ms = ?, last_error = coalesce(?, last_error)
     WHERE id = ? AND state = 'pending'`,
    [state, nextMs, error === null ? null : JSON.stringify(error), id],
  );
}

export interface DeliveryRange {
  readonly state?: string;
  readonly before?: readonly [position: number, id: string];
  readonly limit: number;
}

/** Gives the newest first. */
export function readDeliveries(sql: Sql, webhookId: string, range: DeliveryRange): Promise<DeliverySummary[]> {
  const where = new Conditions().add("webhook_id = ?", webhookId);
  if (range.state !== undefined) where.add("state = ?", range.state);
  if (range.before !== undefined) where.add("(position, id) < (?, ?)", ...range.before);
  return sql.query(
    `SELECT id, handle_name, event, state, attempts, last_error, position, created_ms, next_attempt_ms
     FROM deliveries WHERE ${where.text} ORDER BY position DESC, id DESC LIMIT ?`,
    [...where.values, range.limit],
  );
}

export function countPendingDeliveries(sql: Sql): Promise<{ project: string; pending: number }[]> {
  return sql.query(
    `SELECT project, count(*) AS pending FROM webhooks JOIN deliveries ON webhook_id = webhooks.id
     WHERE state = 'pending' GROUP BY project`,
  );
}

/** Gives the size of each queue, and whether its webhook still exists. */
export function measureQueues(sql: Sql): Promise<{ id: string; size: number; registered: number }[]> {
  return sql.query(
    `SELECT webhook_id AS id, count(*) AS size, (SELECT count(*) FROM webhooks WHERE webhooks.id = webhook_id) AS registered
     FROM deliveries GROUP BY webhook_id`,
  );
}

const KINDS = {
  all: "1 = 1",
  delivered: "state = 'delivered'",
  abandoned: "state = 'abandoned'",
  pendingRefusals: "state = 'pending' AND event = 'signal.rejected'",
  pendingLosses: "state = 'pending' AND event = 'machine.lost'",
  pendingSettlements: "state = 'pending' AND event NOT IN ('signal.rejected', 'machine.lost')",
};

export type DeliveryKind = keyof typeof KINDS;

async function listIdsPastLimit(sql: Sql, where: Conditions, kept: number): Promise<string[]> {
  const text = `SELECT id FROM deliveries WHERE ${where.text} ORDER BY position DESC LIMIT ? OFFSET ?`;
  return (await sql.query<{ id: string }>(text, [...where.values, BATCH_ROWS, kept])).map(({ id }) => id);
}

/** Gives one batch of a webhook's deliveries of this kind that are not among the `kept` newest. */
export function listSurplusDeliveries(sql: Sql, webhookId: string, kind: DeliveryKind, kept: number) {
  return listIdsPastLimit(sql, new Conditions().add("webhook_id = ?", webhookId).add(KINDS[kind]), kept);
}

/** Gives the same for the refusals of one handle. */
export function listSurplusRefusals(sql: Sql, webhookId: string, handleId: string, kept: number) {
  const where = new Conditions().add(
    "event = 'signal.rejected' AND handle_id = ? AND webhook_id = ?",
    handleId,
    webhookId,
  );
  return listIdsPastLimit(sql, where, kept);
}

export function deleteDeliveries(sql: Sql, { ids }: { ids: readonly string[] }): Promise<void> {
  return sql.remove(
    "deliveries",
    ids.map((id) => ({ id })),
  );
}
