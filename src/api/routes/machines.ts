// The routes for a handle's machines: how they stand, their tokens, and their replacement.
import { z } from "zod";
import { feedParts, machineStates } from "../../machines/vocabulary.js";
import { isValidId } from "../../signals/id.js";
import { instances } from "../instances.js";
import { cursorOf, paging } from "../paging.js";
import * as answers from "../responses.js";
import {
  boolean,
  filter,
  listOf,
  oneOf,
  repeatable,
  signalId,
  textUpTo,
  VALUE_LIMIT_CHARACTERS,
  wholeNumber,
} from "../values.js";
import { HANDLE, noFields, noQuery, query, revision, waitSeconds, word, type Route } from "./route.js";

/** One transaction forgets them all. */
const RETIRED_AT_ONCE = 100;
const FOUND_AT_ONCE = 200;

const someText = filter(textUpTo(VALUE_LIMIT_CHARACTERS).trim());

const machineFilters = {
  state: repeatable(oneOf(machineStates), ",").default([]).describe("Just those in any of these states"),
  search: someText.describe("A part of the id, in any letter case. An id that is all of it comes first"),
  cause: someText.describe("Just those that failed with this cause of the fleet's failures"),
  stage: someText.describe("Just those that have no result and are in this stage, or failed in it"),
  slow: filter(boolean).describe("If true, just those that are or were far longer in a stage than is usual"),
};

export const machineRoutes = {
  listMachines: {
    method: "get",
    path: `${HANDLE}/machines`,
    role: "read",
    summary: "Each machine's state and stages, in the order of the ids",
    query: query({
      id: signalId.optional().describe("Just this machine"),
      state: machineFilters.state,
      ...paging(z.string().refine(isValidId)),
    }),
    answer: answers.page(answers.machine),
  },
  getMachineLog: {
    method: "get",
    path: `${HANDLE}/machines/{id}/log`,
    role: "write",
    summary: "A machine's output; with a timeout, waits for more",
    query: query({
      after: filter(wholeNumber(0)).default(0).describe("The `next` of the answer before"),
      timeout: waitSeconds.default(0),
    }),
    answer: answers.machineLog,
  },
  getFleet: {
    method: "get",
    path: `${HANDLE}/fleet`,
    role: "read",
    summary: "All machines at a glance: counts, stages' times, stragglers, and failures by cause",
    query: query({
      logs: filter(boolean).describe("Add the last lines of the unfinished, and of each cause. Not for a read key"),
    }),
    defaults: { logs: false },
    answer: answers.fleet,
  },
  searchMachines: {
    method: "get",
    path: `${HANDLE}/fleet/machines`,
    role: "read",
    summary: "Any stretch of the machines that match, with their number",
    query: query({
      ...machineFilters,
      offset: filter(wholeNumber(0)).default(0).describe("How many machines to skip"),
      limit: filter(wholeNumber(1, FOUND_AT_ONCE)).default(100).describe("How many to give at most"),
    }),
    defaults: { slow: false },
    answer: answers.foundMachines,
  },
  searchMachineIds: {
    method: "get",
    path: `${HANDLE}/fleet/ids`,
    role: "read",
    summary: "The ids of all the machines that match",
    query: query(machineFilters),
    defaults: { slow: false },
    answer: answers.foundIds,
  },
  getArrivals: {
    method: "get",
    path: `${HANDLE}/arrivals`,
    role: "read",
    summary: "How many results had come by each of up to 100 moments",
    query: noQuery,
    answer: answers.arrivals,
  },
  getFeed: {
    method: "get",
    path: `${HANDLE}/feed`,
    role: "read",
    summary: "Events, machines' changes and output since a cursor; with a timeout, waits for more",
    query: query({
      include: repeatable(oneOf(feedParts), ",")
        .default([])
        .describe("What to tell of. `handle` alone only says when to look again. `output` is not for a read key"),
      timeout: waitSeconds.default(0),
      cursor: cursorOf(z.tuple([word, z.int().min(0), z.int().min(0)])),
    }),
    defaults: { include: ["events", "machines"] },
    answer: answers.feed,
  },
  getToken: {
    method: "get",
    path: `${HANDLE}/token`,
    role: "write",
    summary: "The credentials and revision of an id, or without one of the handle. It makes no token",
    details: "They are null for an id that has no bound token.",
    query: query({ id: signalId.optional().describe("The machine whose bound token is wanted") }),
    answer: answers.foundToken,
  },
  bindToken: {
    method: "put",
    path: `${HANDLE}/tokens/{id}`,
    role: "write",
    summary: "Credentials that can signal as one id alone",
    query: noQuery,
    answer: answers.boundCredentials,
  },
  replaceMachine: {
    method: "put",
    path: `${HANDLE}/machines/{id}`,
    role: "write",
    summary: "Name a machine's revision. A new one forgets the old result and revokes the old token",
    details: "It is safe to repeat. The answer has credentials that are bound to the id.",
    query: noQuery,
    body: z.strictObject({
      revision: revision.describe("Any text that changes whenever the machine is built anew"),
      keep_token: boolean
        .nullish()
        .describe("Leave the token good, for a machine that is rebuilt with the userdata that it had"),
      keep_result: boolean.nullish().describe("Keep the result and the token, for a machine that is running already"),
      token: textUpTo(VALUE_LIMIT_CHARACTERS).trim().nullish().describe("For a rollback: the token to make good again"),
    }),
    defaults: { keep_result: false },
    answer: answers.replacement,
  },
  putInstances: {
    method: "put",
    path: `${HANDLE}/instances`,
    role: "write",
    summary: "Name the machines that exist now. What those that they replace have reported no longer counts",
    query: noQuery,
    body: instances,
    defaults: { planned: false },
    answer: answers.handleWithInstances,
  },
  checkpointHandle: {
    method: "post",
    path: `${HANDLE}/checkpoint`,
    role: "write",
    summary: "Mark the results so far as earlier ones, before machines are replaced",
    query: noQuery,
    body: noFields,
    answer: answers.checkpointedHandle,
  },
  retireResults: {
    method: "post",
    path: `${HANDLE}/retire`,
    role: "write",
    summary: "Take away the earlier results of the machines that were replaced",
    query: noQuery,
    body: z.strictObject({
      ids: listOf(signalId, 0, RETIRED_AT_ONCE, `must be a list of up to ${RETIRED_AT_ONCE} ids`)
        .nullish()
        .describe("Forget these, unless they have signalled since the checkpoint"),
      keep: wholeNumber(0).nullish().describe("At most so many of the other earlier successes go on counting"),
      more: boolean.nullish().describe("Leave the checkpoint open for another call"),
    }),
    defaults: { ids: [], more: false },
    answer: answers.handle,
  },
  revokeTokens: {
    method: "post",
    path: `${HANDLE}/revoke`,
    role: "write",
    summary: "Revoke every token, and keep the results",
    details: "The answer has the new credentials.",
    query: noQuery,
    body: noFields,
    answer: answers.ownedHandle,
  },
} as const satisfies Record<string, Route>;
