// Tells of each handle that this process has settled, once that is committed. So across nodes each is told once.
import type { Handle } from "../handles/handle.js";
import { tellAfterCommit } from "./after-commit.js";
import type { Database } from "./database.js";

const listeners = new WeakMap<Database, (handle: Handle) => void>();

/** A database has one listener. */
export function onSettled(database: Database, listener: (handle: Handle) => void): void {
  listeners.set(database, listener);
}

export function tellSettled(database: Database, handles: readonly Handle[]): void {
  const listener = listeners.get(database);
  if (listener !== undefined) for (const handle of handles) tellAfterCommit([listener], handle);
}
