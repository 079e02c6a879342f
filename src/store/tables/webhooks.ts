// The webhooks table: the receivers that admins have registered.
import { randomBytes } from "node:crypto";
import type { WebhookEvent } from "../../handles/events.js";
import type { ProjectName, Sql } from "../database.js";

export interface WebhookTarget {
  readonly url: string;
  readonly socket_path: string | null;
  readonly events: WebhookEvent[];
}

type WebhookRow = ProjectName & { id: string; target: string; secret: string; created_ms: number };
export type Webhook = Omit<WebhookRow, "target"> & { target: WebhookTarget };

const parseWebhookRow = (row: WebhookRow): Webhook => ({ ...row, target: JSON.parse(row.target) as WebhookTarget });

export async function findWebhook(sql: Sql, key: ProjectName | { id: string }): Promise<Webhook | undefined> {
  return (await sql.find<WebhookRow>("webhooks", [key])).map(parseWebhookRow)[0];
}

/** Gives them in the order of their names. */
export async function listWebhooks(sql: Sql, { project }: { project: string }): Promise<Webhook[]> {
  const rows = await sql.query<WebhookRow>("SELECT * FROM webhooks WHERE project = ? ORDER BY name", [project]);
  return rows.map(parseWebhookRow);
}

/** A webhook that exists keeps its secret. */
export async function saveWebhook(sql: Sql, named: ProjectName, target: WebhookTarget, secret: string): Promise<void> {
  const id = randomBytes(12).toString("hex");
  const row = { id, ...named, target: JSON.stringify(target), secret, created_ms: await sql.now() };
  await sql.insert("webhooks", [row], "(project, name) DO UPDATE SET target = excluded.target");
}

/** Its deliveries stop at once, and retention deletes their rows. */
export async function deleteWebhook(sql: Sql, { project, name }: ProjectName): Promise<boolean> {
  const text = "DELETE FROM webhooks WHERE project = ? AND name = ? RETURNING id";
  return (await sql.query(text, [project, name])).length > 0;
}
