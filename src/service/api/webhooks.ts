// Registers, reads and tests webhooks.
import { buildPage } from "../../api/paging.js";
import { newWebhookSecret } from "../../auth/webhook-signature.js";
import { webhookEvents } from "../../handles/events.js";
import { sendTest } from "../jobs/webhook-request.js";
import type { Operations } from "./call.js";
import { showDelivery, showWebhook, showWebhookSummary } from "./views.js";

export const webhookOperations = {
  async putWebhook({ service: { client }, named, body }) {
    const events = webhookEvents.filter((event) => body.events?.includes(event) ?? true);
    const target = { url: body.url, socket_path: body.socket_path ?? null, events };
    return showWebhook(await client.run("putWebhook", { key: named, target, secret: newWebhookSecret() }));
  },

  async getWebhook({ service: { client }, named }) {
    return showWebhook(await client.query("readWebhook", named));
  },

  async listWebhooks({ service: { client }, named: { project }, query: { cursor = "", limit } }) {
    const found = (await client.query("listWebhooks", { project })).filter(({ name }) => name > cursor);
    return buildPage(found, limit, ({ name }) => name, showWebhookSummary);
  },

  async deleteWebhook({ service: { client }, named }) {
    return { deleted: await client.run("deleteWebhook", named) };
  },

  async listDeliveries({ service: { client }, named, query: { state, cursor: before, limit } }) {
    const found = await client.query("listDeliveries", { key: named, range: { state, before, limit: limit + 1 } });
    return buildPage(found, limit, ({ position, id }) => [position, id], showDelivery);
  },

  async testWebhook({ service: { client }, named, watchCaller }) {
    const { error, seconds } = await sendTest(await client.query("readWebhook", named), watchCaller());
    return { delivered: error === null, error, seconds };
  },
} satisfies Partial<Operations>;
