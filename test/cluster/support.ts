import { postgresSettings } from "../support/database.js";
import { startServer, type Server } from "../support/server.js";

/** Starts all the nodes at the same moment. */
export function startNodes(databaseUrl: string, count: number, more: Record<string, string> = {}) {
  const settings = { ...postgresSettings(databaseUrl), WAITCOND_PUBLIC_URL: "http://127.0.0.1:8040", ...more };
  return Promise.all(Array.from({ length: count }, () => startServer(settings)));
}

/** A wait that outlasts the test, so it ends only by being woken. */
export const waitOn = (node: Server, handle: { name: string }, query = "") =>
  node.read(handle, `/wait?timeout=600${query}`);
