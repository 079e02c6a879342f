// The routes for what was sent: signals, their data, the timeline and refusals.
import { z } from "zod";
import { isValidId } from "../../signals/id.js";
import { statuses } from "../../signals/signal.js";
import { parseDuration } from "../../text/time.js";
import { paging } from "../paging.js";
import * as answers from "../responses.js";
import { boolean, filter, name, oneOf, signalId, textOr, wholeNumber } from "../values.js";
import { HANDLE, noQuery, query, revision, waitSeconds, word, type Route } from "./route.js";

const since = textOr(
  z.string().meta({ format: "date-time" }),
  'an RFC 3339 time, or how long ago, such as "10m"',
  (given) => {
    // A Unix time would pass for a span of decades, and filter nothing.
    if (/^\d{10,}(\.\d+)?$/.test(given)) return undefined;
    const seconds = parseDuration(given);
    if (seconds !== null) return { agoMs: Math.min(Math.round(seconds * 1000), Number.MAX_SAFE_INTEGER) };
    // An offset's plus sign arrives as a space unless it was escaped.
    const time = given
      .toUpperCase()
      .replace(/(?<=^.{10}) /, "T")
      .replace(/ (?=\d\d:\d\d$)/, "+");
    return z.iso.datetime({ offset: true }).or(z.iso.date()).safeParse(time).success
      ? { atMs: Date.parse(time) }
      : undefined;
  },
);

export const signalRoutes = {
  getData: {
    method: "get",
    path: `${HANDLE}/data`,
    role: "write",
    summary: "Each stored result's data, by id",
    details: "This is Heat's `data` attribute.",
    query: noQuery,
    answer: answers.dataMap,
  },
  listSignals: {
    method: "get",
    path: `${HANDLE}/signals`,
    role: "read",
    summary: "Each id's latest signal, in the order of the ids",
    query: query({
      id: signalId.optional().describe("Just this machine's"),
      status: filter(oneOf(statuses)).describe("Just those with this status"),
      brief: boolean.default(false).describe("Leave out `data` and `log`"),
      ...paging(z.string().refine(isValidId)),
    }),
    answer: answers.page(answers.signal),
  },
  sendSignal: {
    method: "post",
    path: `${HANDLE}/signals`,
    role: "write",
    summary: "Signal as an operator",
    details:
      "It is recorded under the key's name. An empty body is always refused, and a refused signal stores no failure.",
    query: noQuery,
    body: "signal",
    answer: answers.signalAnswer,
  },
  forgetId: {
    method: "delete",
    path: `${HANDLE}/signals/{id}`,
    role: "write",
    summary: "Forget an id's result and revoke its bound token",
    query: query({
      keep_token: boolean.default(false).describe("Leave the token good, for a machine rebuilt as it was"),
      revision: revision.optional().describe("Do nothing unless the id is at this revision"),
    }),
    answer: answers.handleAfterForgetting,
  },
  listEvents: {
    method: "get",
    path: `${HANDLE}/events`,
    role: "read",
    summary: "The timeline; with a timeout, waits for the next event",
    query: query({
      id: filter(signalId).describe("Just the events of this machine, in every round"),
      after: filter(wholeNumber(0)).default(0).describe("Just the events with a higher `seq` than this"),
      timeout: waitSeconds.default(0),
      order: oneOf(["asc", "desc"]).default("asc").describe("Oldest or newest first"),
      ...paging(z.int()),
    }),
    answer: answers.page(answers.event),
  },
  listRejections: {
    method: "get",
    path: "/v1/rejections",
    role: "read",
    summary: "Refused signals, newest first",
    details: "Those that name no handle are for admin keys.",
    query: query({
      handle: filter(name).describe("Just those of the handle with this name"),
      this_round: filter(boolean).describe(
        "With `handle`: none from before a reset, or of a deleted handle of that name",
      ),
      id: filter(signalId).describe("With `handle`: just this round's, of the machine that now has this id"),
      handle_prefix: filter(word).describe("The beginning of a handle's name, in any letter case"),
      code: filter(word).describe("Just those with this code"),
      code_prefix: filter(word).describe("The beginning of a code or of a cause, in any letter case"),
      since: filter(since).describe("An RFC 3339 time, or how long ago, such as 10m"),
      ...paging(z.tuple([z.int(), word])),
    }),
    defaults: { this_round: false },
    answer: answers.page(answers.rejection),
  },
} as const satisfies Record<string, Route>;
