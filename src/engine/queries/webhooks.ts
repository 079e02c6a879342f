// Reads webhooks and their deliveries.
import { problem, ProblemError } from "../../problems/problem.js";
import type { ProjectName, Sql } from "../../store/database.js";
import { readDeliveries, type DeliveryRange } from "../../store/tables/deliveries.js";
import { findWebhook, type Webhook } from "../../store/tables/webhooks.js";

export async function readWebhook(sql: Sql, key: ProjectName): Promise<Webhook> {
  const webhook = await findWebhook(sql, key);
  if (webhook !== undefined) return webhook;
  const detail = `The project ${key.project} has no webhook named ${key.name}.`;
  throw new ProblemError(problem("not_found", detail, { hint: "GET /v1/webhooks lists them." }));
}

export async function listDeliveries(sql: Sql, { key, range }: { key: ProjectName; range: DeliveryRange }) {
  const { id, throttle } = await readWebhook(sql, key);
  const afterPause = (ms: number | null) => (ms === null ? null : Math.max(ms, throttle.pausedUntilMs ?? ms));
  const deliveries = await readDeliveries(sql, id, range);
  return deliveries.map((delivery) => ({ ...delivery, next_attempt_ms: afterPause(delivery.next_attempt_ms) }));
}
