// A handle's own routes: its settings, its clock, its waits and its userdata.
import { z } from "zod";
import { cursorOf } from "../paging.js";
import * as answers from "../responses.js";
import { changes, settings } from "../settings.js";
import { userdataParameters } from "../userdata.js";
import { boolean, duration, prose, signalId, wholeNumber } from "../values.js";
import { HANDLE, noFields, noQuery, query, revision, waitSeconds, word, type Route } from "./route.js";

const waiting = query({ timeout: waitSeconds.default(25), id: signalId.optional() });

/** What a change of settings does about the round that the handle is in. */
const round = {
  refuse_settled: boolean.default(false).describe("Change nothing and answer 409 if the handle has settled already"),
  reset: boolean.default(false).describe("Begin the next generation of a handle that exists, with these settings"),
  keep_successes: boolean.default(false).describe("A lower count does not mean that machines have left"),
};

export const handleRoutes = {
  createHandle: {
    method: "post",
    path: "/v1/handles",
    role: "write",
    summary: "Create a handle",
    query: noQuery,
    body: settings,
    answer: answers.ownedHandle,
  },
  putHandle: {
    method: "put",
    path: HANDLE,
    role: "write",
    summary: "Create a handle, or bring it to these settings",
    query: query(round),
    body: settings,
    answer: answers.changedHandle,
  },
  patchHandle: {
    method: "patch",
    path: HANDLE,
    role: "write",
    summary: "Change just the settings given",
    query: query({ create: boolean.default(false).describe("Create the handle if there is none"), ...round }),
    body: changes,
    answer: answers.changedHandle,
  },
  previewChange: {
    method: "post",
    path: `${HANDLE}/preview`,
    role: "write",
    summary: "Tell what a change of these settings would do, and change nothing",
    query: noQuery,
    body: changes,
    answer: answers.changePreview,
  },
  getHandle: {
    method: "get",
    path: HANDLE,
    role: "read",
    summary: "Read a handle",
    query: noQuery,
    answer: answers.shownHandle,
  },
  deleteHandle: {
    method: "delete",
    path: HANDLE,
    role: "write",
    summary: "Delete a handle",
    query: noQuery,
    answer: answers.deletion,
  },
  startHandle: {
    method: "post",
    path: `${HANDLE}/start`,
    role: "write",
    summary: "Start a held clock, or reopen a handle that ended badly",
    query: noQuery,
    body: noFields,
    answer: answers.actedHandle,
  },
  cancelHandle: {
    method: "post",
    path: `${HANDLE}/cancel`,
    role: "write",
    summary: "Cancel a pending handle",
    query: noQuery,
    body: z.strictObject({ reason: prose.nullish() }),
    answer: answers.actedHandle,
  },
  extendHandle: {
    method: "post",
    path: `${HANDLE}/extend`,
    role: "write",
    summary: "Move a pending handle's deadline, for this round",
    query: noQuery,
    body: z.strictObject({ by: duration(1, 7 * 86_400) }),
    answer: answers.handle,
  },
  resetHandle: {
    method: "post",
    path: `${HANDLE}/reset`,
    role: "write",
    summary: "Begin the next generation, with no signals",
    query: noQuery,
    body: z.strictObject({
      keep_token: boolean.nullish(),
      generation: wholeNumber(1).nullish(),
      revision: revision.nullish(),
    }),
    answer: answers.changedHandle,
  },
  awaitVerdict: {
    method: "post",
    path: `${HANDLE}/wait`,
    role: "read",
    summary: "Start the clock if asked to, and wait for the one verdict that an engine should act on",
    query: noQuery,
    body: z.strictObject({
      start: boolean
        .optional()
        .describe("Start a held clock, and without a cursor reopen a bad end. Not for a read key"),
      cursor: cursorOf(z.tuple([word, z.int().min(0)])).describe("That of the last answer in this wait"),
      timeout: waitSeconds.describe("For how long to hold the request: 25 with a cursor, else 0"),
      id: signalId.optional().describe("Wait for this one machine"),
      count: wholeNumber(1).optional().describe("Fail if the handle succeeds with fewer"),
      data: boolean.optional().describe("Add the data to a success. Not for a read key"),
    }),
    answer: answers.verdict,
  },
  waitForHandle: {
    method: "get",
    path: `${HANDLE}/wait`,
    role: "read",
    summary: "Wait until the handle settles, or one id has a result",
    query: waiting,
    answer: answers.awaitedHandle,
  },
  getResult: {
    method: "get",
    path: `${HANDLE}/result`,
    role: "read",
    summary: "The same wait, with the outcome as the status: 200, 409 or 503",
    query: waiting,
    answer: answers.result,
  },
  wrapUserdata: {
    method: "post",
    path: `${HANDLE}/userdata`,
    role: "write",
    summary: "Wrap userdata so that it always reports",
    query: query(userdataParameters),
    body: "userdata",
    answer: "userdata",
  },
  checkUserdata: {
    method: "post",
    path: "/v1/userdata/check",
    role: "write",
    summary: "Find the kind of userdata and the mistakes in it, with no handle and no change",
    query: query(userdataParameters),
    body: "userdata",
    answer: answers.userdataCheck,
  },
} as const satisfies Record<string, Route>;
