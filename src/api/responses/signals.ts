// Answers about what was sent: signals, the timeline and refusals.
import { z } from "zod";
import { outcomes } from "../../handles/handle.js";
import { statuses } from "../../signals/signal.js";
import { note, state, time } from "./common.js";

export const signal = z.object({
  id: z.string(),
  status: z.enum(statuses),
  reason: z.string(),
  data: z.unknown().optional().describe("Never for a read key"),
  log: z.string().nullable().optional().describe("Never for a read key"),
  notes: z.array(note),
  source: z.string().describe("The sender's address, or key:NAME for an operator's signal"),
  late: z.boolean(),
  automatic: z.boolean().describe("The server chose the id"),
  at: time,
});

export const dataMap = z.record(z.string(), z.unknown());
export const signalAnswer = z.object({
  counted: z.boolean(),
  outcome: z.enum(outcomes),
  id: z.string().nullable().describe("Null for progress without an id"),
  state,
  received: z.int(),
  count: z.int(),
  notes: z.array(note),
});

const eventBase = z.object({ seq: z.int(), at: time, generation: z.int() });
const heard = { reason: z.string(), source: z.string(), notes: z.array(note) };
const refused = {
  id: z.string().nullable().describe("Who sent it, where a good token came with it and that much is known"),
  code: z.string(),
  cause: z.string().nullable(),
  detail: z.string(),
  hint: z.string(),
  source: z.string(),
};
const excerpt = {
  excerpt: z
    .string()
    .optional()
    .describe("Up to 2 KiB of the body, with its error's place if it has one. Never for a read key"),
  excerpt_marks: z
    .object({
      cut_before: z.boolean().describe("The body begins before the excerpt"),
      cut_after: z.boolean().describe("The body goes on after it"),
      error: z.int().nullable().describe("How many of the excerpt's characters (code points) stand before the error"),
    })
    .optional()
    .describe("Comes with an excerpt that is cut, or holds the error's place"),
};

export const event = z.discriminatedUnion("type", [
  eventBase.extend({ type: z.literal("created") }),
  eventBase.extend({ type: z.literal("started"), reopened: z.boolean(), deadline: time.nullable() }),
  eventBase.extend({
    type: z.literal("updated"),
    settings: z.array(z.string()),
    values: z
      .record(z.string(), z.string().nullable())
      .optional()
      .describe('The new value of each, in a few words for people, such as "15m". Null for one that was unset'),
    reopened: z.boolean(),
  }),
  eventBase.extend({ type: z.literal("extended"), by: z.number().describe("Seconds"), deadline: time }),
  eventBase.extend({ type: z.literal("reset") }),
  eventBase.extend({ type: z.literal("revoked") }),
  eventBase.extend({ type: z.literal("retired"), stale: z.int(), reopened: z.boolean() }),
  eventBase.extend({ type: z.literal("forgotten"), id: z.string(), reopened: z.boolean() }),
  eventBase.extend({
    type: z.literal("signal"),
    id: z.string(),
    status: z.enum(statuses),
    outcome: z.enum(outcomes),
    received: z.int(),
    count: z.int(),
    ...heard,
  }),
  eventBase.extend({ type: z.literal("progress"), id: z.string().nullable(), ...heard }),
  eventBase.extend({
    type: z.literal("rejected"),
    ...refused,
    request_id: z.string(),
    ...excerpt,
  }),
  eventBase.extend({ type: z.literal("lost"), id: z.string(), stage: z.string().nullable(), last_seen_at: time }),
  eventBase.extend({
    type: z.literal("read"),
    name: z.string().describe("The handle whose data was read"),
    id: z.string().nullable().describe("The machine whose data was read, or null for all of them"),
    field: z.string().nullable(),
    by: z.string().nullable().describe("The machine that read it, if its token is bound to an id"),
    source: z.string(),
  }),
  eventBase.extend({ type: z.literal("settled"), state, reason: z.string() }),
]);

export const rejection = z.object({
  at: time.describe("When it last happened"),
  handle: z.string().nullable(),
  labels: z
    .record(z.string(), z.string())
    .nullable()
    .describe("Its handle's labels, or null if that does not exist now"),
  ...refused,
  user_agent: z.string().nullable(),
  request_id: z.string(),
  times: z.int(),
  good_token: z.boolean(),
  ...excerpt,
});

export type Signal = z.infer<typeof signal>;
export type SignalAnswer = z.infer<typeof signalAnswer>;
export type Event = z.infer<typeof event>;
export type Rejection = z.infer<typeof rejection>;
