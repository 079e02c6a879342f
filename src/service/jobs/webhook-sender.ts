// Works the webhooks' queues. Each receiver is served on its own, so a dead one delays no other, and each attempt is
// replaced as soon as it ends, so a slow answer delays no other delivery.
import { setMaxListeners } from "node:events";
import type { DeliveryRow, Webhook } from "../../engine/engine.js";
import type { Attempt } from "../../handles/deliveries.js";
import { isUnavailable } from "../../problems/problem.js";
import type { EngineClient } from "../engine-client.js";
import { logFault, type Log } from "../telemetry/log.js";
import { repeat, type Job } from "./repeat.js";
import { ATTEMPT_LIMIT_MS, post } from "./webhook-request.js";

const POLL_MS = 250;
const SENT_AT_ONCE = 16;
/** After this, another node may take a delivery over. */
const LEASE_MS = ATTEMPT_LIMIT_MS + 5000;

/** Serves one webhook for as long as it has attempts under way or deliveries that are due. */
class WebhookWorker {
  readonly finished: Promise<void>;
  readonly #sending = new Set<string>();
  readonly #ended: (DeliveryRow & Attempt & { webhook: Webhook })[] = [];
  /** Has the worker look at its queue again. */
  wake: () => void = () => undefined;

  constructor(
    private readonly webhookId: string,
    private readonly client: EngineClient,
    private readonly log: Log,
    private readonly stopping: AbortSignal,
  ) {
    this.finished = this.#work();
  }

  async #work(): Promise<void> {
    for (;;) {
      const woken = new Promise<void>((resolve) => (this.wake = resolve));
      try {
        await this.#record();
        await this.#take();
      } catch (error) {
        // An attempt that was not recorded is made again when its lease ends.
        if (!isUnavailable(error)) logFault(this.log, error, { job: "webhooks" });
      }
      if (this.#sending.size + this.#ended.length === 0) return;
      await woken;
    }
  }

  async #take(): Promise<void> {
    // An answer that is not recorded yet may be one that pauses the webhook, so it keeps its place.
    const sending = [...this.#sending, ...this.#ended.map(({ id }) => id)];
    if (this.stopping.aborted || sending.length >= SENT_AT_ONCE) return;
    const input = { webhookId: this.webhookId, limit: SENT_AT_ONCE, sending, leaseMs: LEASE_MS };
    const taken = await this.client.run("takeDeliveries", input);
    if (taken === undefined) return;
    for (const delivery of taken.deliveries) void this.#send(taken.webhook, delivery);
  }

  async #send(webhook: Webhook, delivery: DeliveryRow): Promise<void> {
    this.#sending.add(delivery.id);
    await this.client.pacer.wait();
    const attempt = await post(webhook, delivery, this.stopping);
    this.#sending.delete(delivery.id);
    if (attempt.error === null || !this.stopping.aborted) this.#ended.push({ ...delivery, ...attempt, webhook });
    this.wake();
  }

  async #record(): Promise<void> {
    const ended = this.#ended.splice(0);
    if (ended.length === 0) return;
    const states = await this.client.run("recordAttempts", { webhookId: this.webhookId, attempts: ended });
    for (const [index, { webhook, id, handle_name: handle, attempts, error }] of ended.entries()) {
      if (error === null) continue;
      const about = { webhook: webhook.name, project: webhook.project, delivery: id, handle };
      this.log.warn({ event: "webhook_failed", ...about, attempts, state: states[index], detail: error });
    }
  }
}

export class WebhookSender implements Job {
  readonly #workers = new Map<string, WebhookWorker>();
  readonly #stopping = new AbortController();
  readonly #job: Job;
  #begun = false;

  constructor(
    private readonly client: EngineClient,
    private readonly log: Log,
  ) {
    setMaxListeners(0, this.#stopping.signal);
    this.#job = repeat("webhooks", log, () => this.#poll());
  }

  /** Attempts that are under way are broken off, and made again at the next start. */
  async stop(): Promise<void> {
    await this.#job.stop();
    this.#stopping.abort();
    await Promise.all([...this.#workers.values()].map(({ finished }) => finished));
  }

  async #poll(): Promise<number> {
    // A restart tries every delivery again at once.
    if (!this.#begun && (await this.client.run("makeDeliveriesDue", undefined)) > 0) return 0;
    this.#begun = true;
    for (const id of await this.client.query("listDueWebhookIds", undefined)) this.#serve(id);
    return POLL_MS;
  }

  #serve(webhookId: string): void {
    const running = this.#workers.get(webhookId);
    if (running !== undefined) {
      running.wake();
      return;
    }
    const worker = new WebhookWorker(webhookId, this.client, this.log, this.#stopping.signal);
    this.#workers.set(webhookId, worker);
    void worker.finished.then(() => this.#workers.delete(webhookId));
  }
}
