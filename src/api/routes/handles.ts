// A handle's own routes: its settings, its clock, its waits and its userdata.
import { z } from "zod";
import { settingRows } from "../../handles/settings/table.js";
import { cursorOf } from "../paging.js";
import * as answers from "../responses.js";
import { changes, settings } from "../settings.js";
import { userdataParameters } from "../userdata.js";
import { boolean, duration, prose, signalId, wholeNumber } from "../values.js";
import { HANDLE, noFields, noQuery, query, revision, waitSeconds, word, type Route } from "./route.js";

const waiting = query({
  timeout: waitSeconds.default(25),
  id: signalId.optional().describe("Wait for this one machine"),
});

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
    details: "The name is optional. One that is in use is a 409.",
    query: noQuery,
    body: settings,
    // These go into `Settings` alone, since a setting that is left out of `Changes` stays.
    defaults: Object.fromEntries(settingRows.map(([name, row]) => [name, row.default])),
    answer: answers.ownedHandle,
  },
  putHandle: {
    method: "put",
    path: HANDLE,
    role: "write",
    summary: "Create a handle, or bring it to these settings",
    details:
      "A setting that is left out gets its default. It is safe to repeat, and `changed` in the answer says whether it did anything.",
    query: query(round),
    body: settings,
    answer: answers.changedHandle,
  },
  patchHandle: {
    method: "patch",
    path: HANDLE,
    role: "write",
    summary: "Change just the settings given",
    details: "A setting that is null gets its default. `changed` in the answer says whether it did anything.",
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
    details: "The answer has its credentials, unless the key is a read key.",
    query: noQuery,
    answer: answers.shownHandle,
  },
  deleteHandle: {
    method: "delete",
    path: HANDLE,
    role: "write",
    summary: "Delete a handle",
    details: "It is safe to repeat. Waiters are told `cancelled`, unless the handle had settled. Its rejections stay.",
    query: noQuery,
    answer: answers.deletion,
  },
  startHandle: {
    method: "post",
    path: `${HANDLE}/start`,
    role: "write",
    summary: "Start a held clock, or reopen a handle that ended badly",
    details: "It does nothing to a handle whose clock is running, or that has succeeded.",
    query: noQuery,
    body: noFields,
    answer: answers.actedHandle,
  },
  cancelHandle: {
    method: "post",
    path: `${HANDLE}/cancel`,
    role: "write",
    summary: "Cancel a pending handle",
    details: "It does nothing to a handle that has settled.",
    query: noQuery,
    body: z.strictObject({ reason: prose.nullish().describe("Why, for whoever waits") }),
    answer: answers.actedHandle,
  },
  extendHandle: {
    method: "post",
    path: `${HANDLE}/extend`,
    role: "write",
    summary: "Move a pending handle's deadline, for this round",
    details: "It is a 409 if the handle has settled or its clock is held.",
    query: noQuery,
    body: z.strictObject({ by: duration(1, 7 * 86_400).describe("How much more time, such as 5m") }),
    answer: answers.handle,
  },
  resetHandle: {
    method: "post",
    path: `${HANDLE}/reset`,
    role: "write",
    summary: "Begin the next generation, with no signals",
    query: noQuery,
    body: z.strictObject({
      keep_token: boolean.nullish().describe("Leave the tokens good"),
      generation: wholeNumber(1).nullish().describe("Do nothing if the handle is already past this generation"),
      revision: revision
        .nullish()
        .describe("Names the new round. Do nothing if the handle is already at this revision"),
    }),
    defaults: { keep_token: false },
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
        .describe("Start a held clock, and without a `cursor` reopen a handle that ended badly. Not for a read key"),
      cursor: cursorOf(z.tuple([word, z.int().min(0)])).describe("The `cursor` of the last answer in this wait"),
      timeout: waitSeconds.describe("For how long to hold the request: 25 with a cursor, else 0"),
      id: signalId.optional().describe("Wait for this one machine"),
      count: wholeNumber(1).optional().describe("Fail if the handle succeeds with fewer successes than this"),
      data: boolean.optional().describe("Add the data to a success. Not for a read key"),
    }),
    defaults: { start: false, data: false },
    answer: answers.verdict,
  },
  waitForHandle: {
    method: "get",
    path: `${HANDLE}/wait`,
    role: "read",
    summary: "Wait until the handle settles, or one id has a result",
    details: "The answer is always a 200, so look at its `state`.",
    query: waiting,
    answer: answers.awaitedHandle,
  },
  getResult: {
    method: "get",
    path: `${HANDLE}/result`,
    role: "read",
    summary: "Wait likewise, with the outcome as the HTTP status: 200, 409 or 503",
    query: waiting,
    answer: answers.result,
  },
  wrapUserdata: {
    method: "post",
    path: `${HANDLE}/userdata`,
    role: "write",
    summary: "Wrap userdata so that it always reports",
    details: "The body is the userdata as it is, and so is the answer.",
    query: query(userdataParameters),
    body: "userdata",
    answer: "userdata",
  },
  checkUserdata: {
    method: "post",
    path: "/v1/userdata/check",
    role: "write",
    summary: "Find the kind of userdata and the mistakes in it, with no handle and no change",
    details: "It gives the `kind`, `format` and `warnings` that wrapping would give, or the same refusal.",
    query: query(userdataParameters),
    body: "userdata",
    answer: answers.userdataCheck,
  },
} as const satisfies Record<string, Route>;
