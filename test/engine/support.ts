// The engine in the test's own thread, as the service sees it.
import { newSigningKey } from "../../src/auth/signing-key.js";
import { InProcessEngine } from "../../src/engine/runner.js";
import { EngineClient } from "../../src/service/engine-client.js";
import { createLog } from "../../src/service/telemetry/log.js";
import { readSignal } from "../../src/signals/read.js";
import type { Database } from "../../src/store/database.js";
import { openStore } from "../store/support.js";

export const quietLog = () => createLog("info", false, { write: () => undefined });

export const clientOn = (database: Database) => new EngineClient(new InProcessEngine(database), quietLog());

/** A new database of this run's kind, with a signing key. */
export async function openEngine(clock?: () => number) {
  const database = await openStore(clock);
  const client = clientOn(database);
  await client.run("addSigningKey", { id: 1, ...newSigningKey(undefined) });
  return { database, client };
}

/** Shows `onStatement` the arguments of each read and query that passes through the database that it gives. */
export function watchStatements(database: Database, onStatement: (...args: unknown[]) => void) {
  const watch = (sql) =>
    new Proxy(sql, {
      get: (_, name) =>
        typeof sql[name] !== "function"
          ? sql[name]
          : (...args) => {
              if (name === "query" || (name === "find" && args[1].length > 0)) onStatement(...args);
              return sql[name](...args);
            },
    });
  return {
    read: (work) => database.read((sql) => work(watch(sql))),
    write: (work, options) => database.write((sql) => work(watch(sql)), options),
  } as Database;
}

export const origin = { source: "127.0.0.1", userAgent: null, requestId: "r", excerpt: "" };

export async function toArrival(token, query: string) {
  const reading = await readSignal({ query, body: Buffer.alloc(0) });
  return { ...origin, handleId: token.handleId, sender: token, reading };
}

/** Sends a signal for each query, in one batch, and gives the receipts. */
export async function sendSignals(client: EngineClient, token, ...queries: string[]) {
  const arrivals = await Promise.all(queries.map((query) => toArrival(token, query)));
  return client.run("ingestDelayedSignals", { handleId: token.handleId, arrivals });
}

export const countRows = async (database: Database, from: string) =>
  (await database.read((sql) => sql.query<{ n: number }>(`SELECT count(*) AS n FROM ${from}`)))[0].n;
