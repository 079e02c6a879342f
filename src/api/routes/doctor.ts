// The routes that `waitcond doctor` calls.
import * as answers from "../responses.js";
import { noQuery, query, waitSeconds, type Route } from "./route.js";

export const doctorRoutes = {
  getServer: {
    method: "get",
    path: "/v1/server",
    role: "read",
    summary: "The server's version, time and public URL, and for an admin key its database",
    query: query({ timeout: waitSeconds.default(0).describe("Hold the request for this long, to test a proxy") }),
    answer: answers.serverFacts,
  },
  createProbe: {
    method: "post",
    path: "/v1/probes",
    role: "write",
    summary: "Make an endpoint that tests the way to the server for a day, and counts nothing",
    query: noQuery,
    answer: answers.probe,
  },
} as const satisfies Record<string, Route>;
