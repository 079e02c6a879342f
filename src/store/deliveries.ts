// The queue of webhook deliveries. A row is written with the change that it tells of, and a node that takes one holds
// it only for a while, so each is delivered at least once whatever dies.
import { randomBytes } from "node:crypto";
import type { WebhookEvent } from "../handles/events.js";
import { nextAttemptMs, type deliveryStates, type Notice } from "../handles/notices.js";
import { Conditions } from "./conditions.js";
import type { Database, Sql } from "./database.js";
import { trimRefusalDeliveries } from "./delivery-caps.js";
import { nextPosition } from "./position.js";
import { findWebhook, webhooksOf, type Webhook } from "./webhooks.js";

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

function rowOf(webhook: Webhook, { handle, event, payload }: Notice, nowMs: number): DeliveryRow {
  return {
    id: `msg_${randomBytes(16).toString("hex")}`,
    webhook_id: webhook.id,
    handle_id: handle.id,
    handle_name: handle.name,
    event,
    payload: payload(),
    state: "pending",
    attempts: 0,
    last_error: null,
    position: nextPosition(nowMs),
    created_ms: nowMs,
    next_attempt_ms: nowMs,
  };
}

export async function addDeliveries(sql: Sql, notices: readonly Notice[], nowMs: number): Promise<void> {
  for (const project of new Set(notices.map(({ handle }) => handle.project))) {
    for (const webhook of await webhooksOf(sql, project)) {
      const wanted = notices.filter(
        ({ handle, event }) => handle.project === project && webhook.target.events.includes(event),
      );
      await sql.insert(
        "deliveries",
        wanted.map((notice) => rowOf(webhook, notice, nowMs)),
      );
      const refusing = wanted.filter(({ event }) => event === "signal.rejected").map(({ handle }) => handle.id);
      for (const handleId of new Set(refusing)) await trimRefusalDeliveries(sql, webhook.id, handleId);
    }
  }
}

export function makeAllDue(database: Database): Promise<unknown> {
  return database.write(async (sql) => {
    const nowMs = await sql.now();
    return sql.query("UPDATE deliveries SET next_attempt_ms = ? WHERE next_attempt_ms > ?", [nowMs, nowMs]);
  });
}

export function webhooksWithDue(database: Database): Promise<{ id: string }[]> {
  const due = "SELECT 1 FROM deliveries WHERE webhook_id = webhooks.id AND next_attempt_ms <= ?";
  return database.read(async (sql) => sql.query(`SELECT id FROM webhooks WHERE EXISTS (${due})`, [await sql.now()]));
}

/** Takes due deliveries for `holdMs`. Of two nodes that pick the same row, the second finds it no longer due. */
export function takeDue(database: Database, id: string, limit: number, holdMs: number) {
  return database.write(async (sql) => {
    const webhook = await findWebhook(sql, { id });
    if (webhook === undefined) return undefined;
    const nowMs = await sql.now();
    const rows = await sql.query<DeliveryRow>(
      `UPDATE deliveries SET attempts = attempts + 1, next_attempt_ms = ? WHERE next_attempt_ms <= ? AND id IN (
         SELECT id FROM deliveries WHERE webhook_id = ? AND next_attempt_ms <= ? ORDER BY next_attempt_ms, position LIMIT ?
       ) RETURNING *`,
      [nowMs + holdMs, nowMs, id, nowMs, limit],
    );
    return rows.length === 0 ? undefined : { webhook, deliveries: rows.sort((a, b) => a.position - b.position) };
  });
}

export interface Attempt {
  /** Null for a success. */
  readonly error: string | null;
  /** The least pause that the receiver asked for. */
  readonly askedMs?: number;
  /** The receiver does not want the delivery again. */
  readonly gone?: boolean;
}

/** Gives each delivery's state afterwards. */
export function recordAttempts(database: Database, attempts: readonly (Attempt & { delivery: DeliveryRow })[]) {
  return database.write(async (sql) => {
    const nowMs = await sql.now();
    const recorded = [];
    for (const { delivery, error, askedMs, gone } of attempts) {
      const nextMs =
        error === null || gone ? null : nextAttemptMs(delivery.attempts, delivery.created_ms, nowMs, askedMs);
      const ended = error === null ? "delivered" : "abandoned";
      const state = nextMs === null ? ended : "pending";
      await sql.query(
        "UPDATE deliveries SET state = ?, next_attempt_ms = ?, last_error = ? WHERE id = ? AND state = 'pending'",
        [state, nextMs, error === null ? delivery.last_error : JSON.stringify(error), delivery.id],
      );
      recorded.push({ delivery, error, state });
    }
    return recorded;
  });
}

/** Newest first. */
export function deliveriesOf(
  sql: Sql,
  webhookId: string,
  page: { state?: string; before?: readonly [position: number, id: string]; limit: number },
): Promise<DeliveryRow[]> {
  const where = new Conditions().add("webhook_id = ?", webhookId);
  if (page.state !== undefined) where.add("state = ?", page.state);
  if (page.before !== undefined) where.add("(position, id) < (?, ?)", ...page.before);
  return sql.query(`SELECT * FROM deliveries WHERE ${where.text} ORDER BY position DESC, id DESC LIMIT ?`, [
    ...where.values,
    page.limit,
  ]);
}

/** How many deliveries are pending in each project. */
export function backlogs(sql: Sql): Promise<{ project: string; pending: number }[]> {
  return sql.query(
    `SELECT project, count(*) AS pending FROM webhooks JOIN deliveries ON webhook_id = webhooks.id
     WHERE state = 'pending' GROUP BY project`,
  );
}
