import { postgresSettings } from "../support/database.js";
import { spawnServer, startServer, type Server } from "../support/server.js";

const settingsOfNodes = (databaseUrl: string, count: number, more: Record<string, string> = {}) =>
  Array(count).fill({ ...postgresSettings(databaseUrl), WAITCOND_PUBLIC_URL: "http://127.0.0.1:8040", ...more });

/** Starts all the nodes at the same moment, in this process. */
export const startNodes = (...args: Parameters<typeof settingsOfNodes>) =>
  Promise.all(settingsOfNodes(...args).map((settings) => startServer(settings)));

/** The same as processes of their own, which take the time from the database. */
export const spawnNodes = (...args: Parameters<typeof settingsOfNodes>) =>
  Promise.all(settingsOfNodes(...args).map((settings) => spawnServer(settings)));

/** A wait that outlasts the test, so it ends only by being woken. */
export const waitOn = (node: Pick<Server, "read">, handle: { name: string }, query = "") =>
  node.read(handle, `/wait?timeout=600${query}`);
