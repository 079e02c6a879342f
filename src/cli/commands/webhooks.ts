// The webhook command, its subcommands and their views.
import type { Command } from "commander";
import type { Delivery, Webhook, WebhookSummary } from "../../client/index.js";
import { webhookEvents } from "../../handles/events.js";
import { commaList, parseNonEmpty, oneOf } from "../arguments.js";
import { addClientCommand, addPageOptions, readPages, setAction } from "../command.js";
import { exitCodes } from "../errors.js";
import { printAnswer, printPage } from "../output.js";
import { renderFacts, renderTable } from "../terminal/table.js";
import { bold, styled, type Line } from "../terminal/text.js";
import { formatAgo, formatUntil, renderDeletion } from "../views/common.js";

export function addWebhookCommands(program: Command): void {
  const webhook = program.command("webhook").description("Manage webhooks");

  const put = addClientCommand(webhook, "put <name> <receiver-url>", {
    summary: "Create or change a webhook, and show its secret",
    examples: ["waitcond webhook put alerts https://ops.example/hook --events handle.failed,handle.timed_out"],
  })
    .option("--events <events>", `any of ${webhookEvents.join(", ")}`, commaList(oneOf(webhookEvents)))
    .option("--socket-path <path>", "deliver through this unix socket on the server", parseNonEmpty);
  setAction(put, async ({ client }, name, url, flags) => {
    const put = await client.putWebhook(name, { url, events: flags.events, socket_path: flags.socketPath });
    printAnswer(flags, put, () => renderWebhookFacts(put, { withSecret: true }));
  });

  const list = addClientCommand(webhook, "list", { summary: "List webhooks", examples: ["waitcond webhook list"] });
  setAction(addPageOptions(list), async ({ client }, flags) => {
    printPage(flags, await readPages(flags, (page) => client.listWebhooks(page)), {
      lines: renderWebhookTable,
      whenEmpty: 'No webhooks. Make one with "waitcond webhook put NAME URL".',
    });
  });

  const show = addClientCommand(webhook, "show <name>", {
    summary: "Show a webhook",
    details: "Its secret comes only with --json or --field.",
    examples: ["waitcond webhook show alerts --field secret"],
  });
  setAction(show, async ({ client }, name, flags) => {
    const shown = await client.getWebhook(name);
    printAnswer(flags, shown, () => renderWebhookFacts(shown, { withSecret: false }));
  });

  const deliveries = addClientCommand(webhook, "deliveries <name>", {
    summary: "List a webhook's deliveries, each with its last error",
    examples: ["waitcond webhook deliveries alerts"],
  });
  setAction(addPageOptions(deliveries), async ({ client, nowMs }, name, flags) => {
    printPage(flags, await readPages(flags, (page) => client.listDeliveries(name, page)), {
      lines: (items) => renderDeliveryTable(items, nowMs()),
      whenEmpty: `${name} has had nothing to deliver.`,
    });
  });

  const test = addClientCommand(webhook, "test <name>", {
    summary: "Send a test message now, and tell how it went",
    details: "Its type is webhook.test. The exit code is 1 if the receiver did not take it.",
    examples: ["waitcond webhook test alerts"],
  });
  setAction(test, async ({ client }, name, flags) => {
    const answer = await client.testWebhook(name);
    printAnswer(flags, answer, () => [
      answer.error === null
        ? [styled("green", "Delivered"), ` in ${Math.round(answer.seconds * 1000)} ms.`]
        : [styled("red", "Not delivered: "), answer.error],
    ]);
    if (!answer.delivered) process.exitCode = exitCodes.failed;
  });

  const remove = addClientCommand(webhook, "delete <name>", {
    summary: "Delete a webhook",
    examples: ["waitcond webhook delete alerts"],
  });
  setAction(remove, async ({ client }, name, flags) => {
    const answer = await client.deleteWebhook(name);
    printAnswer(flags, answer, () => renderDeletion(answer, `webhook ${name}`));
  });
}

const DELIVERY_STYLES = { pending: "cyan", delivered: "green", abandoned: "red" } as const;

function renderWebhookFacts(webhook: Webhook, { withSecret }: { withSecret: boolean }): Line[] {
  const { name, url, socket_path, events, project, secret } = webhook;
  return [
    bold(name),
    ...renderFacts({
      URL: url,
      Socket: socket_path,
      Events: events.join(", "),
      Project: project,
      Secret: withSecret ? secret : null,
    }),
  ];
}

function renderWebhookTable(webhooks: WebhookSummary[]): Line[] {
  return renderTable(webhooks, {
    NAME: ({ name }) => name,
    URL: ({ url, socket_path }) => (socket_path === null ? url : `${url} through ${socket_path}`),
    EVENTS: ({ events }) => events.join(","),
  });
}

function renderDeliveryTable(deliveries: Delivery[], nowMs: number): Line[] {
  return renderTable(deliveries, {
    WHEN: ({ created_at }) => formatAgo(created_at, nowMs),
    EVENT: ({ event }) => event,
    HANDLE: ({ handle }) => handle,
    STATE: ({ state }) => styled(DELIVERY_STYLES[state], state),
    ATTEMPTS: ({ attempts }) => String(attempts),
    NEXT: ({ next_attempt_at }) => (next_attempt_at === null ? "-" : `in ${formatUntil(next_attempt_at, nowMs)}`),
    "LAST ERROR": ({ last_error }) => last_error ?? "",
  });
}
