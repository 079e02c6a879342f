// What keeps the delivery queue bounded. Each kind has a cap of its own, so refusals never push out a settlement.
import type { Database, Sql, Value } from "./database.js";

const REFUSALS_PER_HANDLE = 100;
const DELETED_AT_ONCE = 1000;

/** How many of the newest each webhook keeps. */
const caps = [
  ["state = 'delivered'", 1000],
  ["state = 'abandoned'", 1000],
  ["state = 'pending' AND event = 'signal.rejected'", 10_000],
  ["state = 'pending' AND event <> 'signal.rejected'", 200_000],
] as const;

async function deletePast(sql: Sql, cap: number, where: string, values: Value[]): Promise<number> {
  const past = `SELECT id FROM deliveries WHERE ${where} ORDER BY position DESC LIMIT ? OFFSET ?`;
  return (
    await sql.query(`DELETE FROM deliveries WHERE id IN (${past}) RETURNING id`, [...values, DELETED_AT_ONCE, cap])
  ).length;
}

export async function trimRefusalDeliveries(sql: Sql, webhookId: string, handleId: string): Promise<void> {
  await deletePast(sql, REFUSALS_PER_HANDLE, "event = 'signal.rejected' AND handle_id = ? AND webhook_id = ?", [
    handleId,
    webhookId,
  ]);
}

/** Deletes a batch past each cap, and of each deleted webhook. Says whether there may be more. */
export async function trimDeliveries(database: Database): Promise<boolean> {
  const queues = await database.read((sql) =>
    sql.query<{ id: string; size: number; registered: number }>(
      `SELECT webhook_id AS id, count(*) AS size, (SELECT count(*) FROM webhooks WHERE webhooks.id = webhook_id) AS registered
       FROM deliveries GROUP BY webhook_id`,
    ),
  );
  let more = false;
  for (const { id, size, registered } of queues) {
    for (const [where, cap] of registered === 0 ? [["1 = 1", 0] as const] : caps.filter(([, most]) => size > most)) {
      const deleted = await database.write((sql) => deletePast(sql, cap, `webhook_id = ? AND ${where}`, [id]));
      more ||= deleted === DELETED_AT_ONCE;
    }
  }
  return more;
}
