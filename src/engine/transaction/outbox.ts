// A webhook's delivery is queued in the transaction that makes the change which it tells of, so none is ever lost.
import type { Notice } from "../../handles/notices.js";
import type { Sql } from "../../store/database.js";
import { deleteDeliveries, insertDeliveries, listSurplusRefusals } from "../../store/tables/deliveries.js";
import { listWebhooks } from "../../store/tables/webhooks.js";

/** Each webhook keeps this many deliveries about one handle's refusals. */
const REFUSALS_PER_HANDLE = 100;

export async function queueDeliveries(sql: Sql, notices: readonly Notice[], nowMs: number): Promise<void> {
  for (const project of new Set(notices.map(({ handle }) => handle.project))) {
    const webhooks = await listWebhooks(sql, { project });
    if (webhooks.length === 0) continue;
    const messages = notices
      .filter(({ handle }) => handle.project === project)
      .map(({ handle, event, payload }) => ({ handle, event, payload: payload() }));
    for (const { id: webhookId, target } of webhooks) {
      const wanted = messages.filter(({ event }) => target.events.includes(event));
      await insertDeliveries(
        sql,
        wanted.map((message) => ({ webhookId, ...message })),
        nowMs,
      );
      const refusing = wanted.filter(({ event }) => event === "signal.rejected").map(({ handle }) => handle.id);
      for (const handleId of new Set(refusing))
        await deleteDeliveries(sql, { ids: await listSurplusRefusals(sql, webhookId, handleId, REFUSALS_PER_HANDLE) });
    }
  }
}
