// Reads the output of all machines of a handle, or of one, with one request at a time and through outages.
import { setTimeout as sleep } from "node:timers/promises";
import { retrying, type Client, type Feed, type HandleSummary, type RetryOptions } from "../client/index.js";
import { LEAST_ROUND_MS } from "../client/wait.js";
import { endedBadly } from "../handles/handle.js";

interface LogBatch extends Pick<Feed, "handle" | "output" | "more"> {
  /** Whether the wait for these machines is over. */
  isOver: boolean;
}

export async function* followAllLogs(client: Client, name: string, retry: RetryOptions): AsyncGenerator<LogBatch> {
  for await (const { handle, output, more } of client.followFeed(name, { include: "output", ...retry })) {
    yield { handle, output, more, isOver: handle.state !== "pending" };
  }
}

/** A wait for a machine's log does not end when its handle settles or is reset, so it is kept short. */
const LOG_POLL_SECONDS = 2;

/** The feed would bring every other machine's output too, so this asks for the log and for the handle in turn. */
export async function* followOneLog(
  client: Client,
  { name, generation }: HandleSummary,
  id: string,
  retry: RetryOptions,
): AsyncGenerator<LogBatch> {
  let [after, seconds] = [0, 0];
  const read = async (attempt: number) => ({
    log: await client.getMachineLog(name, id, { after, timeout: attempt === 0 ? seconds : 0 }),
    handle: await client.getHandle(name),
  });
  for (;;) {
    const { log, handle } = await retrying(read, retry);
    // After a reset, or once the id is forgotten, the offset is that of a log that is gone.
    if (handle.generation !== generation || log.next < after) {
      [generation, after, seconds] = [handle.generation, 0, 0];
      continue;
    }
    const { text, dropped, state } = log;
    const hasResult = state === "succeeded" || state === "failed";
    const isOver = hasResult || endedBadly(handle.state) || (handle.state === "succeeded" && state !== "booting");
    yield { handle, output: text === "" && dropped === 0 ? [] : [{ id, text, dropped }], more: false, isOver };
    [after, seconds] = [log.next, LOG_POLL_SECONDS];
    await sleep(hasResult ? LOG_POLL_SECONDS * 1000 : LEAST_ROUND_MS);
  }
}
