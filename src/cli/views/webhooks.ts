import type { Delivery, Webhook, WebhookSummary } from "../../client/index.js";
import { facts, table } from "../screen/table.js";
import { bold, styled, type Line } from "../screen/text.js";
import { ago, until } from "./words.js";

const DELIVERY_STYLES = { pending: "cyan", delivered: "green", abandoned: "red" } as const;

export function webhookFacts(webhook: Webhook, { withSecret }: { withSecret: boolean }): Line[] {
  const { name, url, socket_path, events, project, secret } = webhook;
  return [
    bold(name),
    ...facts({
      URL: url,
      Socket: socket_path,
      Events: events.join(", "),
      Project: project,
      Secret: withSecret ? secret : null,
    }),
  ];
}

export function webhookTable(webhooks: WebhookSummary[]): Line[] {
  return table(webhooks, {
    NAME: ({ name }) => name,
    URL: ({ url, socket_path }) => (socket_path === null ? url : `${url} through ${socket_path}`),
    EVENTS: ({ events }) => events.join(","),
  });
}

export function deliveryTable(deliveries: Delivery[], nowMs: number): Line[] {
  return table(deliveries, {
    WHEN: ({ created_at }) => ago(created_at, nowMs),
    EVENT: ({ event }) => event,
    HANDLE: ({ handle }) => handle,
    STATE: ({ state }) => styled(DELIVERY_STYLES[state], state),
    ATTEMPTS: ({ attempts }) => String(attempts),
    NEXT: ({ next_attempt_at }) => (next_attempt_at === null ? "-" : `in ${until(next_attempt_at, nowMs)}`),
    "LAST ERROR": ({ last_error }) => last_error ?? "",
  });
}
