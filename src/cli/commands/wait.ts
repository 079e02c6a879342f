// The command that waits for several handles at once. The verdict comes from the wait route alone, and the timeline is
// only shown.
import { setMaxListeners } from "node:events";
import type { Command } from "commander";
import {
  retrying,
  UnexpectedIdError,
  WaitcondError,
  type AwaitedHandle,
  type Client,
  type WaitOutcome,
} from "../../client/index.js";
import { beginWait, finishWait, type WaitPosition } from "../../client/wait.js";
import { parseNonEmpty, parseSeconds } from "../arguments.js";
import { addClientCommand, setAction } from "../command.js";
import { OutageReporter, RETRY_SECONDS } from "../connection/failures.js";
import type { Session } from "../connection/session.js";
import { EventReader } from "../event-reader.js";
import type { OutputFlags } from "../output.js";
import { printRemark, styled } from "../terminal/text.js";
import { chooseExitCode, describeEndless, explainBadEnd, pickWorstExitCode, wasGivenUp } from "../verdict.js";
import { WaitDisplay } from "../views/wait.js";

export function addWaitCommand(program: Command): void {
  const command = addClientCommand(program, "wait <name...>", {
    summary: "Wait until handles succeed, fail or time out",
    details:
      "Signals and refusals are shown as they come. After a failure or a timeout, it prints the last output of " +
      "the machines at fault. It exits with 0 when every handle has succeeded, 1 on a failure or cancellation, " +
      "124 on a timeout, and 2 when it could not ask the server.",
    operands: { name: "the handles' names" },
    examples: [
      "waitcond wait web && ./deploy.sh",
      "waitcond wait web db --start",
      "waitcond wait cluster --id leader --json",
    ],
  })
    .option("--start", "first start the clock, or reopen a handle that timed out, failed or was cancelled")
    .option("--id <id>", "wait only for this machine's result", parseNonEmpty)
    .option(
      "-t, --timeout <duration>",
      "stop waiting after this long and exit with 124; the handle is left as it is",
      parseSeconds,
    )
    .option(
      "--retry-for <duration>",
      "how long to retry while the server is down (default: 10m, once it has answered)",
      parseSeconds,
    )
    .option("-q, --quiet", "show only the verdict");
  setAction(command, async (session, names, flags) => {
    process.exitCode = await waitForAll(session, names, flags);
  });
}

interface WaitFlags extends OutputFlags {
  start?: boolean;
  id?: string;
  timeout?: number;
  retryFor?: number;
  quiet?: boolean;
}

/** How much of what happened before the wait began is shown. */
const RECENT_EVENTS = 20;
/** A longer delay makes a timer fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

interface Wait {
  client: Client;
  flags: WaitFlags;
  display: WaitDisplay;
  outages: OutageReporter;
  /** Aborts when --timeout has passed, or another handle's wait has met an error. */
  stop: AbortSignal;
}

/** Gives the exit code. */
async function waitForAll({ client, nowMs }: Session, names: string[], flags: WaitFlags): Promise<number> {
  const display = new WaitDisplay(names, flags, nowMs);
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const timer = setTimeout(() => stop.abort(), Math.min((flags.timeout ?? Infinity) * 1000, LONGEST_TIMER_MS));
  if (flags.timeout === undefined) clearTimeout(timer);
  const wait = { client, flags, display, outages: new OutageReporter(display.screen), stop: stop.signal };
  try {
    const positions = await beginAll(wait, names);
    const ends = await awaitAllOrStop(
      positions.map((position) => waitForOne(wait, position)),
      stop,
    );
    const codes = ends.map((handle) => chooseExitCode(handle, flags.id));
    if (ends.some((handle) => wasGivenUp(handle, flags.id)))
      printRemark("Stopped waiting, since --timeout has passed.");
    return pickWorstExitCode(codes);
  } finally {
    clearTimeout(timer);
    display.close();
  }
}

/** Works like Promise.all, but the first error stops the others, and is thrown only when they have ended. */
async function awaitAllOrStop<Value>(waits: Promise<Value>[], stop: AbortController): Promise<Value[]> {
  try {
    return await Promise.all(waits);
  } catch (error) {
    stop.abort(error);
    await Promise.allSettled(waits);
    throw error;
  }
}

/** No clock is started until every name is known to be right. */
async function beginAll({ client, flags, outages }: Wait, names: string[]): Promise<WaitPosition[]> {
  // A server that has never answered is more likely a wrong URL than a restart.
  const retrySeconds = Math.min(flags.retryFor ?? 0, flags.timeout ?? Infinity);
  const options = { id: flags.id, retrySeconds, onRetry: outages.onRetry };
  const positions = [];
  for (const name of names) positions.push(await beginWait(client, name, options));
  outages.markAnswered();
  if (!flags.start) return positions;
  return Promise.all(names.map((name) => beginWait(client, name, { ...options, start: true })));
}

async function waitForOne(wait: Wait, first: WaitPosition): Promise<WaitOutcome> {
  const { display, flags } = wait;
  const handle = first.outcome;
  display.update(handle);
  if (handle.state === "pending") display.warnIfUnexpected(handle);
  const ended = new AbortController();
  const streaming = flags.quiet ? undefined : streamEvents(wait, handle, ended.signal);
  try {
    const end = await waitUntilOver(wait, first);
    ended.abort();
    await streaming;
    display.printVerdict(end, flags.quiet ? [] : await explainBadEnd(wait.client, end));
    return end;
  } finally {
    ended.abort();
    await streaming;
  }
}

async function waitUntilOver({ client, flags, outages, stop }: Wait, first: WaitPosition): Promise<WaitOutcome> {
  const { id, start, retryFor: retrySeconds = RETRY_SECONDS } = flags;
  try {
    return await finishWait(client, first, { id, start, retrySeconds, onRetry: outages.onRetry, signal: stop });
  } catch (error) {
    if (error instanceof UnexpectedIdError) return error.handle;
    if (!stop.aborted || stop.reason instanceof WaitcondError) throw error;
    return (await beginWait(client, first.outcome.name, { id, retrySeconds: 0 })).outcome;
  }
}

/** Prints the handle's events up to the moment at which its wait ends. */
async function streamEvents(
  { client, flags, display, outages }: Wait,
  handle: AwaitedHandle,
  ended: AbortSignal,
): Promise<void> {
  const { name, generation } = handle;
  const timeline = new EventReader(client, name);
  async function redrawBar(): Promise<void> {
    if (!display.showsBars) return;
    display.update(await retrying(() => client.getHandle(name, { signal: ended }), { signal: ended }));
  }
  async function warnIfEndless(): Promise<void> {
    const { id } = flags;
    if (id === undefined) return;
    const now = await retrying(() => client.poll(name, { id, timeout: 0, signal: ended }), { signal: ended });
    const warning = describeEndless(now, id);
    if (warning !== undefined) display.screen.warn(styled("yellow", warning));
  }
  try {
    const recent = await retrying(() => timeline.readRecent(RECENT_EVENTS), { signal: ended });
    display.printEvents(
      name,
      recent.filter((event) => event.generation >= generation),
    );
    display.printPending(handle);
    // Some of those may have come since the handle was read.
    await redrawBar();
    await warnIfEndless();
    for await (const events of timeline.follow(outages, ended)) {
      display.printEvents(name, events);
      if (events.length > 0) await redrawBar();
      if (events.some(({ type }) => type === "settled")) await warnIfEndless();
    }
  } catch (error) {
    if (!ended.aborted) {
      skipApiFailure(error);
      return;
    }
  }
  try {
    for await (const events of timeline.readRest()) display.printEvents(name, events);
  } catch (error) {
    skipApiFailure(error);
  }
}

/**
 * The handle was deleted, or the server has gone. The verdict says so, and must not be lost because its events cannot
 * be read.
 */
function skipApiFailure(error: unknown): void {
  if (!(error instanceof WaitcondError)) throw error;
}
