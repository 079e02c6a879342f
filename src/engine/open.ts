// Opens the engine on either database. The server's thread loads only what it needs to reach it.
import { MessageChannel, Worker } from "node:worker_threads";
import type { PostgresOptions } from "../store/drivers/postgres/database.js";
import { Thread, unwrap } from "../threads/rpc.js";
import type { Engine } from "./engine.js";
import type { ReaderRequest, Role, WriterRequest } from "./worker.js";

/** Nothing that these threads allocate lives long, and the default is eight times this. */
const YOUNG_GENERATION_MIB = 6;

export async function openPostgresEngine(url: string, options: PostgresOptions): Promise<Engine> {
  const { openPostgres } = await import("../store/drivers/postgres/open.js");
  const { InProcessEngine } = await import("./runner.js");
  return new InProcessEngine(await openPostgres(url, options));
}

/** No function can cross to another thread. So with a `clock`, the worker's code runs in this one, behind the same port. */
async function startThread<Request>(role: Role, clock: (() => number) | undefined): Promise<Thread<Request>> {
  const name = `database's ${role} thread`;
  const options = { workerData: role, resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MIB } };
  if (clock === undefined) return new Thread(name, new Worker(new URL("worker.js", import.meta.url), options));
  const { port1, port2 } = new MessageChannel();
  (await import("./worker.js")).serve[role](port2, clock);
  return new Thread(name, port1);
}

/** SQLite blocks its thread for each statement and each sync. So writes have one thread, and reads another. */
export async function openSqliteEngine(file: string, clock?: () => number): Promise<Engine> {
  const writer = await startThread<WriterRequest>("writer", clock);
  const reader = await startThread<ReaderRequest>("reader", clock);
  const died = Promise.race([writer.died, reader.died]);
  // Half an engine would answer some requests and not others, until the process has ended.
  void died.then(() => Promise.all([reader.stop(), writer.stop()]));

  /** The writer closes last, since only it can move the log into the database's file. */
  async function close(): Promise<void> {
    for (const thread of [reader, writer]) {
      await thread.call(["close"]);
      await thread.stop();
    }
  }

  try {
    unwrap(await writer.call(["open", file]));
    unwrap(await reader.call(["open", file]));
  } catch (error) {
    await close();
    throw error;
  }
  return {
    hasOtherNodes: false,
    // The writer works on these while the server's thread reads the next.
    worthwhileBatch: 24,
    died,
    run: (name, input) => writer.call(["run", name, input]),
    query: (name, input) => reader.call(["query", name, input]),
    check: () => writer.call(["check"]),
    reclaimSpace: () => writer.call(["reclaimSpace"]),
    setUptime: (record) => void writer.call(["setUptime", record]),
    onRemoteChange: () => undefined,
    close,
  };
}
