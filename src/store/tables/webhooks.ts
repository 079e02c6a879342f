// The webhooks table: the receivers that admins have registered.
import { randomBytes } from "node:crypto";
import type { Throttle } from "../../handles/deliveries.js";
import type { WebhookEvent } from "../../handles/events.js";
import type { FindOptions, ProjectName, Sql } from "../database.js";

export interface WebhookTarget {
  readonly url: string;
  readonly socket_path: string | null;
  readonly events: WebhookEvent[];
}

type StoredAsIs = ProjectName & { id: string; secret: string; created_ms: number };
type WebhookRow = StoredAsIs & { target: string; pauses: number; paused_until_ms: number | null };
export type Webhook = StoredAsIs & { target: WebhookTarget; throttle: Throttle };

function parseWebhookRow({ target, pauses, paused_until_ms: pausedUntilMs, ...row }: WebhookRow): Webhook {
  return { ...row, target: JSON.parse(target) as WebhookTarget, throttle: { pauses, pausedUntilMs } };
}

export async function findWebhook(
  sql: Sql,
  key: ProjectName | { id: string },
  options?: FindOptions,
): Promise<Webhook | undefined> {
  return (await sql.find<WebhookRow>("webhooks", [key], options)).map(parseWebhookRow)[0];
}

/** Gives them in the order of their names. */
export async function listWebhooks(sql: Sql, { project }: { project: string }): Promise<Webhook[]> {
  const rows = await sql.query<WebhookRow>("SELECT * FROM webhooks WHERE project = ? ORDER BY name", [project]);
  return rows.map(parseWebhookRow);
}

/** A webhook that exists keeps its secret. Its pause ends, since the receiver may be another. */
export async function saveWebhook(sql: Sql, named: ProjectName, target: WebhookTarget, secret: string): Promise<void> {
  const id = randomBytes(12).toString("hex");
  const row = { id, ...named, target: JSON.stringify(target), secret, created_ms: await sql.now() };
  const replace = "(project, name) DO UPDATE SET target = excluded.target, pauses = 0, paused_until_ms = NULL";
  await sql.insert("webhooks", [row], replace);
}

export function saveThrottle(sql: Sql, id: string, { pauses, pausedUntilMs }: Throttle): Promise<void> {
  return sql.update("webhooks", "id", [{ id, pauses, paused_until_ms: pausedUntilMs }]);
}

/** Its deliveries stop at once, and retention deletes their rows. */
export async function deleteWebhook(sql: Sql, { project, name }: ProjectName): Promise<boolean> {
  const text = "DELETE FROM webhooks WHERE project = ? AND name = ? RETURNING id";
  return (await sql.query(text, [project, name])).length > 0;
}
