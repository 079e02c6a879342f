// Delivers webhooks. Each receiver is served on its own, so a dead one delays no other.
import { randomBytes } from "node:crypto";
import { setMaxListeners } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { buildSignatureHeaders } from "../../auth/webhook-signature.js";
import { buildTestPayload, parseRetryAfterMs } from "../../handles/notices.js";
import type { Attempt, DeliveryRow, Webhook } from "../../engine/engine.js";
import { isUnavailable } from "../../problems/problem.js";
import { oneLine } from "../../text/sanitize.js";
import type { EngineClient } from "../engine-client.js";
import type { Pacer } from "../limits/pacer.js";
import { logFault, type Log } from "../telemetry/log.js";
import { repeat, type Job } from "./repeat.js";

const POLL_MS = 250;
const SENT_AT_ONCE = 16;
const ATTEMPT_LIMIT_MS = 10_000;
/** After this, another node may take a delivery over. */
const LEASE_MS = ATTEMPT_LIMIT_MS + 5000;

/** Reads an answer as Standard Webhooks does. Its body is never kept. */
function readAttempt({ statusCode: status = 0, headers }: IncomingMessage): Attempt {
  if (status >= 200 && status < 300) return { error: null };
  return {
    error: `The receiver answered ${status}.${status >= 300 && status < 400 ? " Redirects are not followed." : ""}`,
    askedMs: parseRetryAfterMs(headers["retry-after"], Date.now()),
    gone: status === 410,
  };
}

async function post(
  { target, secret }: Webhook,
  { id, payload }: Pick<DeliveryRow, "id" | "payload">,
  signal: AbortSignal,
): Promise<Attempt> {
  const headers = {
    "content-type": "application/json",
    "user-agent": "waitcond",
    ...buildSignatureHeaders(secret, id, payload, Date.now()),
  };
  let timer: NodeJS.Timeout | undefined;
  try {
    const options = { method: "POST", headers, socketPath: target.socket_path ?? undefined, agent: false, signal };
    const request = (target.url.startsWith("https:") ? https : http).request(target.url, options);
    timer = setTimeout(
      () => request.destroy(new Error(`No answer within ${ATTEMPT_LIMIT_MS / 1000} s.`)),
      ATTEMPT_LIMIT_MS,
    );
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      // A 101 comes as neither a response nor an error. An error can still follow the answer.
      request.on("response", resolve).on("upgrade", resolve).on("error", reject).end(payload);
    });
    response.socket.destroy();
    return readAttempt(response);
  } catch (error) {
    // With several addresses to try, Node's error has a code and no message.
    const { message, code = "" } = error as NodeJS.ErrnoException;
    return { error: oneLine(message || code, 300) };
  } finally {
    clearTimeout(timer);
  }
}

/** Makes one attempt outside the queue, so a test is never stored or sent again. */
export async function sendTest(
  webhook: Webhook,
  signal: AbortSignal,
): Promise<{ error: string | null; seconds: number }> {
  const message = { id: `msg_${randomBytes(16).toString("hex")}`, payload: buildTestPayload(webhook, Date.now()) };
  const beganMs = performance.now();
  const { error } = await post(webhook, message, signal);
  return { error, seconds: Math.round(performance.now() - beganMs) / 1000 };
}

export class WebhookSender implements Job {
  readonly #serving = new Map<string, Promise<void>>();
  readonly #stopping = new AbortController();
  readonly #job: Job;
  #begun = false;

  constructor(
    private readonly client: EngineClient,
    private readonly pacer: Pacer,
    private readonly log: Log,
  ) {
    setMaxListeners(0, this.#stopping.signal);
    this.#job = repeat("webhooks", log, () => this.#poll());
  }

  /** Attempts that are under way are broken off, and made again at the next start. */
  async stop(): Promise<void> {
    await this.#job.stop();
    this.#stopping.abort();
    await Promise.all(this.#serving.values());
  }

  async #poll(): Promise<number> {
    // A restart tries every delivery again at once.
    if (!this.#begun && (await this.client.run("makeDeliveriesDue", undefined)) > 0) return 0;
    this.#begun = true;
    for (const id of await this.client.query("listDueWebhookIds", undefined)) {
      if (this.#serving.has(id)) continue;
      const served = this.#serve(id).catch((error: unknown) => {
        if (!isUnavailable(error)) logFault(this.log, error, { job: "webhooks" });
      });
      this.#serving.set(
        id,
        served.finally(() => this.#serving.delete(id)),
      );
    }
    return POLL_MS;
  }

  async #serve(webhookId: string): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      const taken = await this.client.run("takeDeliveries", { webhookId, limit: SENT_AT_ONCE, leaseMs: LEASE_MS });
      if (taken === undefined) return;
      const { webhook, deliveries } = taken;
      const attempts = await Promise.all(
        deliveries.map(async (delivery) => {
          await this.pacer.wait();
          return { ...delivery, ...(await post(webhook, delivery, signal)) };
        }),
      );
      const ended = attempts.filter(({ error }) => error === null || !signal.aborted);
      const states = await this.client.run("recordAttempts", { attempts: ended });
      for (const [index, { error, ...delivery }] of ended.entries()) {
        if (error === null) continue;
        const about = {
          webhook: webhook.name,
          project: webhook.project,
          delivery: delivery.id,
          handle: delivery.handle_name,
        };
        this.log.warn({
          event: "webhook_failed",
          ...about,
          attempts: delivery.attempts,
          state: states[index],
          detail: error,
        });
      }
    }
  }
}
