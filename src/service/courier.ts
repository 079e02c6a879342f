// Delivers webhooks. Each receiver is served on its own, so a dead one delays no other.
import { setMaxListeners } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { signatureHeaders } from "../auth/webhook-signature.js";
import { askedPauseMs } from "../handles/notices.js";
import { Unavailable, type Database } from "../store/database.js";
import {
  makeAllDue,
  recordAttempts,
  takeDue,
  webhooksWithDue,
  type Attempt,
  type DeliveryRow,
} from "../store/deliveries.js";
import type { Webhook } from "../store/webhooks.js";
import { oneLine } from "../text/sanitize.js";
import { logFault, type Log } from "./log.js";
import { repeat, type Job } from "./repeat.js";

const LOOK_MS = 250;
const SENT_AT_ONCE = 16;
const ATTEMPT_LIMIT_MS = 10_000;
/** After this, another node may take a delivery over. */
const HOLD_MS = ATTEMPT_LIMIT_MS + 5000;

/** As Standard Webhooks reads an answer. Its body is never kept. */
function attemptOf({ statusCode: status = 0, headers }: IncomingMessage): Attempt {
  if (status >= 200 && status < 300) return { error: null };
  return {
    error: `The receiver answered ${status}.${status >= 300 && status < 400 ? " Redirects are not followed." : ""}`,
    askedMs: askedPauseMs(headers["retry-after"], Date.now()),
    gone: status === 410,
  };
}

async function post({ target, secret }: Webhook, { id, payload }: DeliveryRow, signal: AbortSignal): Promise<Attempt> {
  const headers = {
    "content-type": "application/json",
    "user-agent": "waitcond",
    ...signatureHeaders(secret, id, payload, Date.now()),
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
    return attemptOf(response);
  } catch (error) {
    // With several addresses to try, Node's error has a code and no message.
    const { message, code = "" } = error as NodeJS.ErrnoException;
    return { error: oneLine(message || code, 300) };
  } finally {
    clearTimeout(timer);
  }
}

export class Courier implements Job {
  readonly #serving = new Map<string, Promise<void>>();
  readonly #stopping = new AbortController();
  readonly #job: Job;
  #begun = false;

  constructor(
    private readonly database: Database,
    private readonly log: Log,
  ) {
    setMaxListeners(0, this.#stopping.signal);
    this.#job = repeat("webhooks", log, () => this.#look());
  }

  /** Attempts that are under way are broken off, and made again at the next start. */
  async stop(): Promise<void> {
    await this.#job.stop();
    this.#stopping.abort();
    await Promise.all(this.#serving.values());
  }

  async #look(): Promise<number> {
    if (!this.#begun) await makeAllDue(this.database);
    this.#begun = true;
    for (const { id } of await webhooksWithDue(this.database)) {
      if (this.#serving.has(id)) continue;
      const served = this.#serve(id).catch((error: unknown) => {
        if (!(error instanceof Unavailable)) logFault(this.log, error, { job: "webhooks" });
      });
      this.#serving.set(
        id,
        served.finally(() => this.#serving.delete(id)),
      );
    }
    return LOOK_MS;
  }

  async #serve(webhookId: string): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      const taken = await takeDue(this.database, webhookId, SENT_AT_ONCE, HOLD_MS);
      if (taken === undefined) return;
      const { webhook, deliveries } = taken;
      const attempts = await Promise.all(
        deliveries.map(async (delivery) => ({ delivery, ...(await post(webhook, delivery, signal)) })),
      );
      const ended = attempts.filter(({ error }) => error === null || !signal.aborted);
      for (const { delivery, error, state } of await recordAttempts(this.database, ended)) {
        if (error === null) continue;
        const about = {
          webhook: webhook.name,
          project: webhook.project,
          delivery: delivery.id,
          handle: delivery.handle_name,
        };
        this.log.warn({ event: "webhook_failed", ...about, attempts: delivery.attempts, state, detail: error });
      }
    }
  }
}
