import type { Command } from "commander";
import type { WebhookEvent } from "../../client/index.js";
import { webhookEvents } from "../../handles/events.js";
import { commaList, nonEmpty, oneOf } from "../arguments.js";
import { clientCommand } from "../command.js";
import { printAnswer, printPage, type OutputFlags } from "../output.js";
import { addPageOptions, readPages, type PageFlags } from "../pages.js";
import { deliveryTable, webhookFacts, webhookTable } from "../views/webhooks.js";
import { deletionLines } from "../views/words.js";

type PutFlags = OutputFlags & { events?: WebhookEvent[]; socketPath?: string };

export function register(program: Command): void {
  const webhook = program.command("webhook").description("Manage webhooks");

  clientCommand(webhook, "put <name> <receiver-url>", {
    summary: "Create or change a webhook, and show its secret",
    examples: ["waitcond webhook put alerts https://ops.example/hook --events handle.failed,handle.timed_out"],
  })
    .option("--events <events>", `any of ${webhookEvents.join(", ")}`, commaList(oneOf(webhookEvents)))
    .option("--socket-path <path>", "deliver through this unix socket on the server", nonEmpty)
    .asks(async ({ client }, name: string, url: string, flags: PutFlags) => {
      const put = await client.putWebhook(name, { url, events: flags.events, socket_path: flags.socketPath });
      printAnswer(flags, put, () => webhookFacts(put, { withSecret: true }));
    });

  const list = clientCommand(webhook, "list", { summary: "List webhooks", examples: ["waitcond webhook list"] });
  addPageOptions(list).asks(async ({ client }, flags: OutputFlags & PageFlags) => {
    printPage(flags, await readPages(flags, (page) => client.listWebhooks(page)), {
      lines: webhookTable,
      whenEmpty: 'No webhooks. Make one with "waitcond webhook put NAME URL".',
    });
  });

  clientCommand(webhook, "show <name>", {
    summary: "Show a webhook",
    details: "Its secret comes only with --json or --field.",
    examples: ["waitcond webhook show alerts --field secret"],
  }).asks(async ({ client }, name: string, flags: OutputFlags) => {
    const shown = await client.getWebhook(name);
    printAnswer(flags, shown, () => webhookFacts(shown, { withSecret: false }));
  });

  const deliveries = clientCommand(webhook, "deliveries <name>", {
    summary: "List a webhook's deliveries, each with its last error",
    examples: ["waitcond webhook deliveries alerts"],
  });
  addPageOptions(deliveries).asks(async ({ client, nowMs }, name: string, flags: OutputFlags & PageFlags) => {
    printPage(flags, await readPages(flags, (page) => client.listDeliveries(name, page)), {
      lines: (items) => deliveryTable(items, nowMs()),
      whenEmpty: `${name} has had nothing to deliver.`,
    });
  });

  clientCommand(webhook, "delete <name>", {
    summary: "Delete a webhook",
    examples: ["waitcond webhook delete alerts"],
  }).asks(async ({ client }, name: string, flags: OutputFlags) => {
    const answer = await client.deleteWebhook(name);
    printAnswer(flags, answer, () => deletionLines(answer, `webhook ${name}`));
  });
}
