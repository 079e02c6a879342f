// One of SQLite's two threads. The writer runs the commands, and the reader runs the queries.
import { parentPort, workerData, type MessagePort } from "node:worker_threads";
import type { Database, ReadOnlyDatabase } from "../store/database.js";
import { openSqlite, openSqliteReaders } from "../store/drivers/sqlite/open.js";
import { answerCalls } from "../threads/rpc.js";
import type { CommandName, Input, QueryName, Reply, UptimeRecord } from "./engine.js";
import { runCommand, runQuery } from "./runner.js";

export type Role = "writer" | "reader";

type Lifecycle = readonly ["open", file: string] | readonly ["close"];

export type WriterRequest =
  | Lifecycle
  | readonly ["run", CommandName, input: unknown]
  | readonly ["setUptime", UptimeRecord]
  | readonly ["check" | "reclaimSpace"];

export type ReaderRequest = Lifecycle | readonly ["query", QueryName, input: unknown];

function serveWriter(port: MessagePort, clock?: () => number): void {
  let database: Database;
  let uptime: UptimeRecord | undefined;
  answerCalls(port, async (request: WriterRequest) => {
    if (request[0] === "run") return runCommand(database, () => uptime, request[1], request[2] as Input<CommandName>);
    if (request[0] === "open") database = openSqlite(request[1], clock);
    else if (request[0] === "setUptime") uptime = request[1];
    else await database[request[0]]();
    return undefined;
  });
}

/** A query that builds a large answer gives it as `buffers`, which move to the server's thread without a copy. */
function listTransfers(reply: Reply<unknown> | undefined): ArrayBuffer[] {
  const output = reply !== undefined && "output" in reply ? reply.output : undefined;
  return (output as { buffers?: ArrayBuffer[] } | undefined)?.buffers ?? [];
}

function serveReader(port: MessagePort, clock?: () => number): void {
  let database: ReadOnlyDatabase;
  async function answer(request: ReaderRequest) {
    if (request[0] === "query") return runQuery(database, request[1], request[2] as Input<QueryName>);
    if (request[0] === "open") database = openSqliteReaders(request[1], clock);
    else await database.close();
    return undefined;
  }
  answerCalls(port, answer, listTransfers);
}

export const serve = { writer: serveWriter, reader: serveReader };

if (parentPort !== null) serve[workerData as Role](parentPort);
