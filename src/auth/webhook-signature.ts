// Signs webhook deliveries as the Standard Webhooks specification has it.
import { randomBytes } from "node:crypto";
import { Webhook } from "standardwebhooks";

export function newWebhookSecret(): string {
  return `whsec_${randomBytes(32).toString("base64")}`;
}

export function buildSignatureHeaders(secret: string, id: string, payload: string, nowMs: number) {
  return {
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(nowMs / 1000)),
    "webhook-signature": new Webhook(secret).sign(id, new Date(nowMs), payload),
  };
}
