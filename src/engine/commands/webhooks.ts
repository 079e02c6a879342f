// Registers webhooks, and works their queues. A node holds a delivery only for a while, so each is made at least once,
// whatever dies.
import { scheduleRetryMs } from "../../handles/notices.js";
import { invalid } from "../../problems/problem.js";
import type { ProjectName } from "../../store/database.js";
import { leaseDeliveries, saveAttempt, type DeliveryRow } from "../../store/tables/deliveries.js";
import {
  findWebhook,
  listWebhooks,
  saveWebhook,
  type Webhook,
  type WebhookTarget,
} from "../../store/tables/webhooks.js";
import type { Transaction } from "../transaction/transaction.js";

/** Each adds a row to the transaction that settles a handle. */
const PROJECT_LIMIT_WEBHOOKS = 100;

export interface Attempt {
  /** Null for a success. */
  readonly error: string | null;
  /** The least pause that the receiver asked for. */
  readonly askedMs?: number;
  /** The receiver does not want the delivery again. */
  readonly gone?: boolean;
}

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

/** Gives undefined when none is due. */
export async function takeDeliveries(
  { sql }: Transaction,
  { webhookId, limit, leaseMs }: { webhookId: string; limit: number; leaseMs: number },
) {
  const webhook = await findWebhook(sql, { id: webhookId });
  if (webhook === undefined) return undefined;
  const deliveries = await leaseDeliveries(sql, webhookId, limit, leaseMs);
  return deliveries.length === 0 ? undefined : { webhook, deliveries };
}

/** Gives each delivery's state afterwards, in order. */
export async function recordAttempts(
  { sql }: Transaction,
  { attempts }: { attempts: readonly (Attempt & Pick<DeliveryRow, "id" | "attempts" | "created_ms">)[] },
): Promise<DeliveryRow["state"][]> {
  const nowMs = await sql.now();
  const states: DeliveryRow["state"][] = [];
  for (const { id, attempts: made, created_ms, error, askedMs, gone } of attempts) {
    const nextMs = error === null || gone ? null : scheduleRetryMs(made, created_ms, nowMs, askedMs);
    const ended = error === null ? "delivered" : "abandoned";
    const state = nextMs === null ? ended : "pending";
    await saveAttempt(sql, id, { state, nextMs, error });
    states.push(state);
  }
  return states;
}
