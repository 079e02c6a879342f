// Registers webhooks, and works their queues. A node holds a delivery only for a while, so each is made at least once,
// whatever dies.
import { isPaused, isRecovering, scheduleRetryMs, updateThrottle, type Attempt } from "../../handles/deliveries.js";
import { invalid } from "../../problems/problem.js";
import type { ProjectName } from "../../store/database.js";
import { leaseDeliveries, saveAttempt, type DeliveryRow, type Lease } from "../../store/tables/deliveries.js";
import {
  findWebhook,
  listWebhooks,
  saveThrottle,
  saveWebhook,
  type Webhook,
  type WebhookTarget,
} from "../../store/tables/webhooks.js";
import type { Transaction } from "../transaction/transaction.js";

/** Each adds a row to the transaction that settles a handle. */
const PROJECT_LIMIT_WEBHOOKS = 100;

export type EndedAttempt = Attempt & Pick<DeliveryRow, "id" | "attempts" | "created_ms">;

export async function putWebhook(
  { sql }: Transaction,
  { key, target, secret }: { key: ProjectName; target: WebhookTarget; secret: string },
): Promise<Webhook> {
  const others = (await listWebhooks(sql, key)).filter(({ name }) => name !== key.name);
  if (others.length >= PROJECT_LIMIT_WEBHOOKS)
    throw invalid(`A project may have ${PROJECT_LIMIT_WEBHOOKS} webhooks.`, "Delete one first.");
  await saveWebhook(sql, key, target, secret);
  const stored = await findWebhook(sql, key);
  if (stored === undefined) throw new Error("The webhook was not stored.");
  return stored;
}

/** Takes enough for the node to have `limit` under way, with those that it is `sending`. Gives undefined for none. */
export async function takeDeliveries({ sql }: Transaction, { webhookId, ...lease }: Lease & { webhookId: string }) {
  const webhook = await findWebhook(sql, { id: webhookId });
  const nowMs = await sql.now();
  if (webhook === undefined || isPaused(webhook.throttle, nowMs)) return undefined;
  const limit = (isRecovering(webhook.throttle, nowMs) ? 1 : lease.limit) - lease.sending.length;
  const deliveries = limit > 0 ? await leaseDeliveries(sql, webhookId, { ...lease, limit }) : [];
  return deliveries.length === 0 ? undefined : { webhook, deliveries };
}

/** Gives each delivery's state afterwards, in order. */
export async function recordAttempts(
  { sql }: Transaction,
  { webhookId, attempts }: { webhookId: string; attempts: readonly EndedAttempt[] },
): Promise<DeliveryRow["state"][]> {
  const webhook = await findWebhook(sql, { id: webhookId }, { lock: "wait" });
  const nowMs = await sql.now();
  if (webhook !== undefined) {
    const throttle = attempts.reduce(
      (last, each) => updateThrottle(last, each, nowMs, Math.random()),
      webhook.throttle,
    );
    if (throttle !== webhook.throttle) await saveThrottle(sql, webhookId, throttle);
  }
  const states: DeliveryRow["state"][] = [];
  for (const { id, attempts: made, created_ms, error, gone } of attempts) {
    const nextMs = error === null || gone ? null : scheduleRetryMs(made, created_ms, nowMs, Math.random());
    const ended = error === null ? "delivered" : "abandoned";
    const state = nextMs === null ? ended : "pending";
    await saveAttempt(sql, id, { state, nextMs, error });
    states.push(state);
  }
  return states;
}
