// Every command and query of the engine. A command takes a Transaction and a query takes an Sql, and then their input.
import type { ProjectName, Sql, WriteOptions } from "../store/database.js";
import * as deliveries from "../store/tables/deliveries.js";
import * as keys from "../store/tables/keys.js";
import * as probes from "../store/tables/probes.js";
import { deleteWebhook, listWebhooks } from "../store/tables/webhooks.js";
import * as deadlines from "./commands/deadlines.js";
import * as calls from "./commands/ingest/calls.js";
import * as signals from "./commands/ingest/signals.js";
import * as instances from "./commands/instances.js";
import * as lifecycle from "./commands/lifecycle.js";
import * as replacement from "./commands/replacement.js";
import * as retention from "./commands/retention.js";
import * as settings from "./commands/settings.js";
import * as webhooks from "./commands/webhooks.js";
import * as dataReads from "./queries/data-reads.js";
import * as feed from "./queries/feed.js";
import * as fleet from "./queries/fleet.js";
import * as handles from "./queries/handles.js";
import * as jobs from "./queries/jobs.js";
import * as machines from "./queries/machines.js";
import * as preview from "./queries/preview.js";
import * as projects from "./queries/projects.js";
import * as rejections from "./queries/rejections.js";
import * as waits from "./queries/waits.js";
import * as webhookQueries from "./queries/webhooks.js";
import type { Transaction } from "./transaction/transaction.js";

/** Makes a command of a statement that involves no handle and no rule. */
function toCommand<Input extends unknown[], Output>(statement: (sql: Sql, ...input: Input) => Promise<Output>) {
  return ({ sql }: Transaction, ...input: Input) => statement(sql, ...input);
}

export const commands = {
  ...signals,
  ...calls,
  ...settings,
  ...lifecycle,
  ...replacement,
  ...instances,
  ...deadlines,
  ...retention,
  ...webhooks,
  deleteWebhook: toCommand(deleteWebhook),
  makeDeliveriesDue: toCommand(deliveries.makeDeliveriesDue),
  deleteDeliveries: toCommand(deliveries.deleteDeliveries),
  addApiKey: toCommand(keys.insertApiKey),
  deleteApiKey: toCommand(keys.deleteApiKey),
  addSigningKey: toCommand(keys.insertSigningKey),
  addProbe: toCommand(probes.insertProbe),
} satisfies Record<string, (transaction: Transaction, input: never) => Promise<unknown>>;

export const queries = {
  ...handles,
  ...preview,
  ...waits,
  ...machines,
  ...fleet,
  ...feed,
  ...dataReads,
  ...projects,
  ...webhookQueries,
  ...jobs,
  ...rejections,
  listWebhooks,
  listDueWebhookIds: deliveries.listDueWebhookIds,
  findApiKey: keys.findApiKey,
  listApiKeys: keys.listApiKeys,
  listSigningKeys: keys.listSigningKeys,
  hasProbe: probes.hasProbe,
  describeSqlite: probes.describeSqlite,
  describePostgres: probes.describePostgres,
} satisfies Record<string, (sql: Sql, input: never) => Promise<unknown>>;

/** Signals go ahead of all other writes. Commands for one handle take turns, and so cannot crowd out the others. */
export function scheduleCommand(name: keyof typeof commands, input: unknown): WriteOptions {
  if (name === "ingestSignals") return { priority: "signals" };
  if (name === "ingestDelayedSignals") return { priority: "high" };
  const { named } = (input ?? {}) as { named?: ProjectName };
  return { key: named && `${named.project}/${named.name}` };
}
