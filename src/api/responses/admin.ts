// Answers about keys and webhooks.
import { z } from "zod";
import { roles } from "../../auth/roles.js";
import { webhookEvents } from "../../handles/events.js";
import { deliveryStates } from "../../handles/notices.js";
import { time } from "./common.js";

export const caller = z.object({
  name: z.string(),
  role: z.enum(roles),
  project: z.string(),
  subprojects: z.boolean(),
});
export const apiKey = caller.extend({ created_at: time });
export const newApiKey = apiKey.extend({ key: z.string().describe("Shown this once") });
export const signingKey = z.object({ id: z.int(), created_at: time });

export const webhookSummary = z.object({
  name: z.string(),
  project: z.string(),
  url: z.string(),
  socket_path: z.string().nullable(),
  events: z.array(z.enum(webhookEvents)),
  created_at: time,
});

export const webhook = webhookSummary.extend({ secret: z.string() });

export const delivery = z.object({
  id: z.string().describe("Sent as webhook-id"),
  event: z.enum(webhookEvents),
  handle: z.string(),
  state: z.enum(deliveryStates),
  attempts: z.int(),
  last_error: z.string().nullable(),
  created_at: time,
  next_attempt_at: time.nullable(),
});

export const webhookTest = z.object({
  delivered: z.boolean().describe("Whether the receiver answered with a 2xx"),
  error: z.string().nullable().describe("Why not, in the words of a delivery's last_error"),
  seconds: z.number().describe("How long the attempt took"),
});

export type WebhookTest = z.infer<typeof webhookTest>;
export type Caller = z.infer<typeof caller>;
export type ApiKey = z.infer<typeof apiKey>;
export type NewApiKey = z.infer<typeof newApiKey>;
export type SigningKey = z.infer<typeof signingKey>;
export type WebhookSummary = z.infer<typeof webhookSummary>;
export type Webhook = z.infer<typeof webhook>;
export type Delivery = z.infer<typeof delivery>;
