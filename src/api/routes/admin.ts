// The routes for admin keys: API keys, signing keys and webhooks.
import { z } from "zod";
import { roles } from "../../auth/roles.js";
import { webhookEvents } from "../../handles/events.js";
import { paging } from "../paging.js";
import * as answers from "../responses.js";
import { boolean, filter, listOf, name, oneOf, textUpTo } from "../values.js";
import { noQuery, query, word, type Route } from "./route.js";

const URL_LIMIT_CHARACTERS = 2000;
/** The most that a socket's address holds on macOS; Linux has 4 bytes more. */
const SOCKET_PATH_LIMIT_BYTES = 103;
const SOCKET_PATH_RULE = `must be an absolute path of up to ${SOCKET_PATH_LIMIT_BYTES} bytes`;

const webhookTarget = z.strictObject({
  // The length is checked again at the end, since escapes and Punycode add to it.
  url: textUpTo(URL_LIMIT_CHARACTERS)
    .meta({ format: "uri" })
    .pipe(z.url({ protocol: /^https?$/, normalize: true, error: "must be an http or https URL" }))
    .pipe(textUpTo(URL_LIMIT_CHARACTERS))
    .describe("Where messages are posted"),
  socket_path: textUpTo(SOCKET_PATH_LIMIT_BYTES, SOCKET_PATH_RULE)
    .refine((path) => /^\/[^\0]+$/.test(path) && Buffer.byteLength(path) <= SOCKET_PATH_LIMIT_BYTES, {
      error: SOCKET_PATH_RULE,
    })
    .nullish()
    .describe("Connect to this unix socket, and take only the Host header and the path from the URL"),
  events: listOf(oneOf(webhookEvents), 1, 32, "must be a list of 1 to 32 events: leave it out for all")
    .nullish()
    .describe("The events to send"),
});

const WEBHOOK = "/v1/webhooks/{name}";

export const adminRoutes = {
  createKey: {
    method: "post",
    path: "/v1/keys",
    role: "admin",
    summary: "Make an API key",
    details: "The answer has the key, which is shown only this once.",
    query: noQuery,
    body: z.strictObject({
      name: name.describe("It must be unique across projects"),
      role: oneOf(roles).describe("What the key may do"),
      project: name.nullish().describe("Without one, the project that the request is for"),
      subprojects: boolean.nullish().describe("Also reach each project named PROJECT.MORE"),
    }),
    defaults: { subprojects: false },
    answer: answers.newApiKey,
  },
  listKeys: {
    method: "get",
    path: "/v1/keys",
    role: "admin",
    summary: "List the API keys of every project, or of one",
    query: query(paging(name)),
    answer: answers.page(answers.apiKey),
  },
  deleteKey: {
    method: "delete",
    path: "/v1/keys/{name}",
    role: "admin",
    summary: "Delete an API key",
    query: noQuery,
    answer: answers.deletion,
  },
  rotateSigningKey: {
    method: "post",
    path: "/v1/signing-keys",
    role: "admin",
    summary: "Sign new tokens with a new key; old tokens stay good",
    query: noQuery,
    answer: answers.signingKey,
  },
  putWebhook: {
    method: "put",
    path: WEBHOOK,
    role: "admin",
    summary: "Register a webhook, or change it; its secret stays",
    details: "The answer has the secret that signs its messages.",
    query: noQuery,
    body: webhookTarget,
    defaults: { events: webhookEvents },
    answer: answers.webhook,
  },
  getWebhook: {
    method: "get",
    path: WEBHOOK,
    role: "admin",
    summary: "Read a webhook",
    query: noQuery,
    answer: answers.webhook,
  },
  deleteWebhook: {
    method: "delete",
    path: WEBHOOK,
    role: "admin",
    summary: "Delete a webhook, with its pending deliveries",
    query: noQuery,
    answer: answers.deletion,
  },
  listWebhooks: {
    method: "get",
    path: "/v1/webhooks",
    role: "admin",
    summary: "List a project's webhooks",
    query: query(paging(name)),
    answer: answers.page(answers.webhookSummary),
  },
  listDeliveries: {
    method: "get",
    path: `${WEBHOOK}/deliveries`,
    role: "admin",
    summary: "A webhook's deliveries, newest first, each with its last error",
    query: query({
      state: filter(oneOf(answers.delivery.shape.state.options)).describe("Just those in this state"),
      ...paging(z.tuple([z.int(), word])),
    }),
    answer: answers.page(answers.delivery),
  },
  testWebhook: {
    method: "post",
    path: `${WEBHOOK}/test`,
    role: "admin",
    summary: "Send a signed webhook.test message now, once, and tell how it went",
    query: noQuery,
    answer: answers.webhookTest,
  },
} as const satisfies Record<string, Route>;
