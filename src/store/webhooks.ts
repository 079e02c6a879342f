// The webhooks that admins have registered.
import { randomBytes } from "node:crypto";
import type { WebhookEvent } from "../handles/events.js";
import { invalid } from "../problems/problem.js";
import type { Database, ProjectName, Sql } from "./database.js";

/** Each adds a row to the transaction that settles a handle. */
const PROJECT_LIMIT_WEBHOOKS = 100;

export interface Target {
  readonly url: string;
  readonly socket_path: string | null;
  readonly events: WebhookEvent[];
}

type WebhookRow = ProjectName & { id: string; target: string; secret: string; created_ms: number };
export type Webhook = Omit<WebhookRow, "target"> & { target: Target };

const fromRow = (row: WebhookRow): Webhook => ({ ...row, target: JSON.parse(row.target) as Target });

export async function findWebhook(sql: Sql, named: ProjectName | { id: string }): Promise<Webhook | undefined> {
  return (await sql.find<WebhookRow>("webhooks", [named])).map(fromRow)[0];
}

/** In the order of their names. */
export async function webhooksOf(sql: Sql, project: string): Promise<Webhook[]> {
  return (await sql.query<WebhookRow>("SELECT * FROM webhooks WHERE project = ? ORDER BY name", [project])).map(
    fromRow,
  );
}

/** The secret stays as it is when the target changes. */
export function putWebhook(database: Database, named: ProjectName, target: Target, secret: string): Promise<Webhook> {
  return database.write(async (sql) => {
    const others = (await webhooksOf(sql, named.project)).filter(({ name }) => name !== named.name);
    if (others.length >= PROJECT_LIMIT_WEBHOOKS) {
      const detail = `A project may have ${PROJECT_LIMIT_WEBHOOKS} webhooks.`;
      throw invalid(detail, "Delete one first.");
    }
    const row = {
      id: randomBytes(12).toString("hex"),
      ...named,
      target: JSON.stringify(target),
      secret,
      created_ms: await sql.now(),
    };
    await sql.insert("webhooks", [row], "(project, name) DO UPDATE SET target = excluded.target");
    const stored = await findWebhook(sql, named);
    if (stored === undefined) throw new Error("The webhook was not stored.");
    return stored;
  });
}

/** Its deliveries stop at once, and their rows go with the next trimming. */
export function deleteWebhook(database: Database, { project, name }: ProjectName): Promise<boolean> {
  const text = "DELETE FROM webhooks WHERE project = ? AND name = ? RETURNING id";
  return database.write(async (sql) => (await sql.query(text, [project, name])).length > 0);
}
