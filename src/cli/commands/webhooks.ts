// The webhook command, its subcommands and their views.
import type { Command } from "commander";
import type { Delivery, Webhook, WebhookSummary } from "../../client/index.js";
import { webhookEvents } from "../../handles/events.js";
import { commaList, oneOf, parseNonEmpty } from "../arguments.js";
import { addClientCommand, setAction } from "../command.js";
import { exitCodes } from "../errors.js";
import { printAnswer, printPage } from "../output.js";
import { addPageOptions, readPages } from "../paging.js";
import { renderFacts, renderTable } from "../terminal/table.js";
import { bold, styled, type Line } from "../terminal/text.js";
import { formatAgo, formatUntil, renderDeletion } from "../views/common.js";

export function addWebhookCommands(program: Command): void {
  const webhook = program
    .command("webhook")
    .summary("Manage webhooks")
    .description(
      "Manage webhooks, which post a signed message to a URL when a handle ends, a signal is refused or a machine is lost. " +
        "These commands need an admin key.",
    );

  const put = addClientCommand(webhook, "put <name> <receiver-url>", {
    summary: "Create or change a webhook, and show its secret",
    details:
      "The receiver checks each message's signature with that secret. For a webhook that exists, the URL, the " +
      "events and the socket path are all replaced.",
    operands: { name: "the webhook's name", "receiver-url": "where the server posts each message" },
    examples: ["waitcond webhook put alerts https://ops.example/hook --events handle.failed,handle.timed_out"],
  })
    .option(
      "--events <events>",
      `the events to send, with commas between: ${webhookEvents.join(", ")} (default: all)`,
      commaList(oneOf(webhookEvents)),
    )
    .option(
      "--socket-path <path>",
      "connect to this unix socket on the server's machine, and not to the URL's host",
      parseNonEmpty,
    );
  setAction(put, async ({ client }, name, url, flags) => {
    const put = await client.putWebhook(name, { url, events: flags.events, socket_path: flags.socketPath });
    printAnswer(flags, put, () => renderWebhookFacts(put, { withSecret: true }));
  });

  const list = addClientCommand(webhook, "list", {
    summary: "List the project's webhooks",
    examples: ["waitcond webhook list"],
  });
  setAction(addPageOptions(list), async ({ client }, flags) => {
    printPage(flags, await readPages(flags, (page) => client.listWebhooks(page)), {
      lines: renderWebhookTable,
      whenEmpty: 'No webhooks. Make one with "waitcond webhook put NAME URL".',
    });
  });

  const show = addClientCommand(webhook, "show <name>", {
    summary: "Show a webhook's URL and events",
    details: "Its secret is printed only with --json or --field.",
    operands: { name: "the webhook's name" },
    examples: ["waitcond webhook show alerts --field secret"],
  });
  setAction(show, async ({ client }, name, flags) => {
    const shown = await client.getWebhook(name);
    printAnswer(flags, shown, () => renderWebhookFacts(shown, { withSecret: false }));
  });

  const deliveries = addClientCommand(webhook, "deliveries <name>", {
    summary: "List a webhook's deliveries, newest first",
    details: "Each has its state, its number of attempts and its last error.",
    operands: { name: "the webhook's name" },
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
    details:
      "The message has the type webhook.test, and is not retried. The command exits with 1 if the receiver did " +
      "not accept it.",
    operands: { name: "the webhook's name" },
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
    details: "Its pending deliveries are dropped.",
    operands: { name: "the webhook's name" },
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
