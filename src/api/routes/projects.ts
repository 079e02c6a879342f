// The routes that look over a whole project.
import { z } from "zod";
import { states } from "../../handles/handle.js";
import { paging } from "../paging.js";
import * as answers from "../responses.js";
import { boolean, filter, name, oneOf, repeatable, textUpTo, VALUE_LIMIT_CHARACTERS } from "../values.js";
import { noQuery, query, waitSeconds, word, type Route } from "./route.js";

export const projectRoutes = {
  listHandles: {
    method: "get",
    path: "/v1/handles",
    role: "read",
    summary: "List handles, newest first",
    details: "Each has its number of `lost` machines, and lacks `expect`, `missing` and the credentials.",
    query: query({
      state: repeatable(oneOf(states), ",").default([]).describe("Just those in any of these states"),
      label: repeatable(textUpTo(VALUE_LIMIT_CHARACTERS).includes("=", { error: "must be key=value" }))
        .default([])
        .describe("Just those with this label, as key=value. May repeat"),
      prefix: word.optional().describe("Just those whose name begins with this"),
      all_projects: boolean.default(false).describe("List every project that the key reaches"),
      sort: oneOf(["newest", "deadline", "settled"])
        .default("newest")
        .describe(
          "`deadline` lists the pending handles, nearest first. `settled` lists the others, the last to settle first",
        ),
      ...paging(z.tuple([z.int(), z.int()])),
    }),
    answer: answers.page(answers.listedHandle),
  },
  getSummary: {
    method: "get",
    path: "/v1/summary",
    role: "read",
    summary: "How many handles are in each state",
    query: noQuery,
    answer: answers.summary,
  },
  getChanges: {
    method: "get",
    path: "/v1/changes",
    role: "read",
    summary: "Wait until the lists of handles or rejections have changed",
    details: "With no cursor it answers at once. Beats are no change.",
    query: query({
      cursor: filter(textUpTo(VALUE_LIMIT_CHARACTERS)).describe(
        "The `next` of the answer before. Any other is answered at once",
      ),
      timeout: waitSeconds.default(25),
      all_projects: boolean.default(false).describe("Watch every project that the key reaches"),
    }),
    answer: answers.projectChanges,
  },
  listProjects: {
    method: "get",
    path: "/v1/projects",
    role: "read",
    summary: "List the projects that the key reaches, by name",
    details: "A project is listed if it has handles, keys or webhooks.",
    query: query(paging(name)),
    answer: answers.page(answers.project),
  },
  getMetrics: {
    method: "get",
    path: "/metrics",
    role: "read",
    summary: "Prometheus metrics: all of them for an admin key, else the project's",
    query: noQuery,
    answer: "text",
  },
  whoami: {
    method: "get",
    path: "/v1/whoami",
    role: "read",
    summary: "The key's name, role and project",
    query: noQuery,
    answer: answers.caller,
  },
} as const satisfies Record<string, Route>;
