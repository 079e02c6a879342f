// Delivers webhooks. Each receiver is served on its own, so a dead one delays no other.
import { once, setMaxListeners } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { signatureHeaders } from "../auth/webhook-signature.js";
import { Unavailable, type Database } from "../store/database.js";
import { makeAllDue, recordAttempts, takeDue, webhooksWithDue, type DeliveryRow } from "../store/deliveries.js";
import { trimDeliveries } from "../store/delivery-caps.js";
import type { Webhook } from "../store/webhooks.js";
import { oneLine } from "../text/printable.js";
import { logFault, type Log } from "./log.js";
import { repeat, type Job } from "./repeat.js";

const LOOK_MS = 250;
const TRIM_MS = 60_000;
const TRIM_AGAIN_MS = 100;
const SENT_AT_ONCE = 16;
const ATTEMPT_LIMIT_MS = 10_000;
/** After this, another node may take a delivery over. */
const HOLD_MS = ATTEMPT_LIMIT_MS + 5000;

/** Gives what went wrong, or null. Nothing of the answer is kept but its status, and a redirect is not followed. */
async function post(
  { target, secret }: Webhook,
  { id, payload }: DeliveryRow,
  signal: AbortSignal,
): Promise<string | null> {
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
    // The connection can still fail once the answer has come.
    request.on("error", () => undefined);
    const [response] = (await once(request.end(payload), "response")) as [IncomingMessage];
    const status = response.destroy().statusCode ?? 0;
    if (status >= 200 && status < 300) return null;
    return `The receiver answered ${status}.${status >= 300 && status < 400 ? " Redirects are not followed." : ""}`;
  } catch (error) {
    // With several addresses to try, Node's error has a code and no message.
    const { message, code = "" } = error as NodeJS.ErrnoException;
    return oneLine(message || code, 300);
  } finally {
    clearTimeout(timer);
  }
}

export class Courier implements Job {
  readonly #serving = new Map<string, Promise<void>>();
  readonly #stopping = new AbortController();
  readonly #jobs: Job[];
  #begun = false;

  constructor(
    private readonly database: Database,
    private readonly log: Log,
  ) {
    setMaxListeners(0, this.#stopping.signal);
    this.#jobs = [
      repeat("webhooks", log, () => this.#look()),
      repeat("webhook caps", log, async () => ((await trimDeliveries(database)) ? TRIM_AGAIN_MS : TRIM_MS)),
    ];
  }

  /** Attempts that are under way are broken off, and made again at the next start. */
  async stop(): Promise<void> {
    await Promise.all(this.#jobs.map((job) => job.stop()));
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
        deliveries.map(async (delivery) => ({ delivery, error: await post(webhook, delivery, signal) })),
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
