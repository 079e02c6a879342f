import { pageOf } from "../../api/paging.js";
import type * as Api from "../../api/responses.js";
import { newWebhookSecret } from "../../auth/webhook-signature.js";
import { webhookEvents } from "../../handles/events.js";
import { problem, ProblemError } from "../../problems/problem.js";
import type { Sql } from "../../store/database.js";
import { deliveriesOf, type DeliveryRow } from "../../store/deliveries.js";
import {
  deleteWebhook,
  findWebhook,
  putWebhook,
  webhooksOf,
  type Webhook,
  type WebhookKey,
} from "../../store/webhooks.js";
import { formatTime } from "../../text/time.js";
import type { Operations } from "./operation.js";

function summaryView({ name, project, target, created_ms }: Webhook): Api.WebhookSummary {
  return { name, project, ...target, created_at: formatTime(created_ms) };
}

const webhookView = (webhook: Webhook): Api.Webhook => ({ ...summaryView(webhook), secret: webhook.secret });

function deliveryView(row: DeliveryRow): Api.Delivery {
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

async function existing(sql: Sql, key: WebhookKey): Promise<Webhook> {
  const webhook = await findWebhook(sql, key);
  if (webhook !== undefined) return webhook;
  const detail = `The project ${key.project} has no webhook named ${key.name}.`;
  throw new ProblemError(problem("not_found", detail, { hint: "GET /v1/webhooks lists them." }));
}

export const webhookOperations = {
  async putWebhook({ service, key, body }) {
    const events = webhookEvents.filter((event) => body.events?.includes(event) ?? true);
    const target = { url: body.url, socket_path: body.socket_path ?? null, events };
    return webhookView(await putWebhook(service.database, key, target, newWebhookSecret()));
  },

  async getWebhook({ service, key }) {
    return webhookView(await service.database.read((sql) => existing(sql, key)));
  },

  async listWebhooks({ service, key, query: { cursor = "", limit } }) {
    const all = await service.database.read((sql) => webhooksOf(sql, key.project));
    return pageOf(
      all.filter(({ name }) => name > cursor),
      limit,
      ({ name }) => name,
      summaryView,
    );
  },

  async deleteWebhook({ service, key }) {
    return { deleted: await deleteWebhook(service.database, key) };
  },

  async listDeliveries({ service, key, query: { state, cursor: before, limit } }) {
    const found = await service.database.read(async (sql) =>
      deliveriesOf(sql, (await existing(sql, key)).id, { state, before, limit: limit + 1 }),
    );
    return pageOf(found, limit, ({ position, id }) => [position, id], deliveryView);
  },
} satisfies Partial<Operations>;
