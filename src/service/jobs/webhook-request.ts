// Makes one attempt at a delivery: signs the message, posts it, and reads the answer.
import { randomBytes } from "node:crypto";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { buildSignatureHeaders } from "../../auth/webhook-signature.js";
import type { DeliveryRow, Webhook } from "../../engine/engine.js";
import { OVERLOAD_STATUSES, parseRetryAfterMs, type Attempt } from "../../handles/deliveries.js";
import { buildTestPayload } from "../../handles/notices.js";
import { oneLine } from "../../text/sanitize.js";

export const ATTEMPT_LIMIT_MS = 15_000;

/** Reads an answer as Standard Webhooks does. Its body is never kept. */
function readAttempt({ statusCode: status = 0, headers }: IncomingMessage): Attempt {
  if (status >= 200 && status < 300) return { error: null };
  return {
    error: `The receiver answered ${status}.${status >= 300 && status < 400 ? " Redirects are not followed." : ""}`,
    overloaded: OVERLOAD_STATUSES.includes(status),
    askedMs: parseRetryAfterMs(headers["retry-after"], Date.now()),
    gone: status === 410,
  };
}

/** Never rejects. */
export async function post(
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
