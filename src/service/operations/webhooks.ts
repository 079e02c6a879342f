import { buildPage } from "../../api/paging.js";
import { newWebhookSecret } from "../../auth/webhook-signature.js";
import { webhookEvents } from "../../handles/events.js";
import { problem, ProblemError } from "../../problems/problem.js";
import type { Sql, ProjectName } from "../../store/database.js";
import { deliveriesOf } from "../../store/deliveries.js";
import { deleteWebhook, findWebhook, putWebhook, webhooksOf, type Webhook } from "../../store/webhooks.js";
import { deliveryView, webhookSummaryView, webhookView } from "../views.js";
import type { Operations } from "./operation.js";

async function existing(sql: Sql, named: ProjectName): Promise<Webhook> {
  const webhook = await findWebhook(sql, named);
  if (webhook !== undefined) return webhook;
  const detail = `The project ${named.project} has no webhook named ${named.name}.`;
  throw new ProblemError(problem("not_found", detail, { hint: "GET /v1/webhooks lists them." }));
}

export const webhookOperations = {
  async putWebhook({ service, named, body }) {
    const events = webhookEvents.filter((event) => body.events?.includes(event) ?? true);
    const target = { url: body.url, socket_path: body.socket_path ?? null, events };
    return webhookView(await putWebhook(service.database, named, target, newWebhookSecret()));
  },

  async getWebhook({ service, named }) {
    return webhookView(await service.database.read((sql) => existing(sql, named)));
  },

  async listWebhooks({ service, named, query: { cursor = "", limit } }) {
    const all = await service.database.read((sql) => webhooksOf(sql, named.project));
    return buildPage(
      all.filter(({ name }) => name > cursor),
      limit,
      ({ name }) => name,
      webhookSummaryView,
    );
  },

  async deleteWebhook({ service, named }) {
    return { deleted: await deleteWebhook(service.database, named) };
  },

  async listDeliveries({ service, named, query: { state, cursor: before, limit } }) {
    const found = await service.database.read(async (sql) =>
      deliveriesOf(sql, (await existing(sql, named)).id, { state, before, limit: limit + 1 }),
    );
    return buildPage(found, limit, ({ position, id }) => [position, id], deliveryView);
  },
} satisfies Partial<Operations>;
