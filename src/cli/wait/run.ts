// Waiting for several handles at once. The verdict comes from the wait route alone; the timeline only narrates.
import { setMaxListeners } from "node:events";
import {
  ApiError,
  retrying,
  UnexpectedIdError,
  WaitcondError,
  type AwaitedHandle,
  type Client,
} from "../../client/index.js";
import { endedBadly } from "../../handles/handle.js";
import { Outages } from "../connection/outages.js";
import type { Session } from "../connection/session.js";
import { readFailureData } from "../failure-data.js";
import type { OutputFlags } from "../output.js";
import { remark, styled, type Line } from "../screen/text.js";
import { Timeline } from "../timeline.js";
import { failureDataLines } from "../views/signals.js";
import { Board } from "./board.js";
import { describeEndless, exitCodeOf, wasGivenUp, worstOf } from "./verdict.js";

export interface WaitFlags extends OutputFlags {
  start?: boolean;
  id?: string;
  timeout?: number;
  retryFor?: number;
  quiet?: boolean;
}

const RETRY_SECONDS = 600;
/** How much of what happened before the wait began is shown. */
const RECENT_EVENTS = 20;
/** A longer delay makes a timer fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

interface Wait {
  client: Client;
  flags: WaitFlags;
  board: Board;
  outages: Outages;
  /** Aborts when --timeout has passed, or another handle's wait has met an error. */
  stop: AbortSignal;
}

/** Gives the exit code. */
export async function waitForAll({ client, nowMs }: Session, names: string[], flags: WaitFlags): Promise<number> {
  const board = new Board(names, flags, nowMs);
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const timer = setTimeout(() => stop.abort(), Math.min((flags.timeout ?? Infinity) * 1000, LONGEST_TIMER_MS));
  if (flags.timeout === undefined) clearTimeout(timer);
  const wait = { client, flags, board, outages: new Outages(board.screen), stop: stop.signal };
  try {
    const handles = await begin(wait, names);
    const ends = await allOrStop(
      handles.map((handle) => waitForOne(wait, handle)),
      stop,
    );
    const codes = ends.map((handle) => exitCodeOf(handle, flags.id));
    if (ends.some((handle) => wasGivenUp(handle, flags.id))) remark("Stopped waiting, since --timeout has passed.");
    return worstOf(codes);
  } finally {
    clearTimeout(timer);
    board.close();
  }
}

/** Like Promise.all, but the first error stops the others, and is thrown only when they have ended. */
async function allOrStop<Value>(waits: Promise<Value>[], stop: AbortController): Promise<Value[]> {
  try {
    return await Promise.all(waits);
  } catch (error) {
    stop.abort(error);
    await Promise.allSettled(waits);
    throw error;
  }
}

/** No clock is started until every name is known to be right. */
async function begin({ client, flags, outages }: Wait, names: string[]): Promise<AwaitedHandle[]> {
  // A server that has never answered is more likely a wrong URL than a restart.
  const retry = { retrySeconds: Math.min(flags.retryFor ?? 0, flags.timeout ?? Infinity), onRetry: outages.onRetry };
  const handles = [];
  for (const name of names) handles.push(await retrying(() => client.poll(name, { timeout: 0 }), retry));
  outages.answered();
  if (!flags.start) return handles;
  return Promise.all(names.map((name) => retrying(() => client.startHandle(name), retry)));
}

async function waitForOne(wait: Wait, handle: AwaitedHandle): Promise<AwaitedHandle> {
  const { board, flags } = wait;
  board.update(handle);
  if (handle.state === "pending") board.warnIfUnexpected(handle);
  const ended = new AbortController();
  const narration = flags.quiet ? undefined : narrate(wait, handle, ended.signal);
  try {
    const end = await endOf(wait, handle);
    ended.abort();
    await narration;
    board.conclude(end, flags.quiet ? [] : await readCause(wait, end));
    return end;
  } finally {
    ended.abort();
    await narration;
  }
}

async function endOf({ client, flags, outages, stop }: Wait, handle: AwaitedHandle): Promise<AwaitedHandle> {
  const { name } = handle;
  const { id, retryFor: retrySeconds = RETRY_SECONDS } = flags;
  try {
    return await client.wait(name, { id, retrySeconds, onRetry: outages.onRetry, signal: stop });
  } catch (error) {
    if (error instanceof UnexpectedIdError) return error.handle;
    // Deleted between two polls, or during an outage. A poll that was being held would have been told the same.
    if (error instanceof ApiError && error.code === "handle_not_found") {
      return { ...handle, state: "cancelled", reason: "Cancelled: the handle is gone", deadline: null };
    }
    if (!stop.aborted || stop.reason instanceof WaitcondError) throw error;
    return client.poll(name, { id, timeout: 0 });
  }
}

async function readCause({ client }: Wait, end: AwaitedHandle): Promise<Line[]> {
  if (end.signal) return failureDataLines(end.name, end.signal);
  if (!endedBadly(end.state)) return [];
  try {
    return await readFailureData(client, end);
  } catch (error) {
    skipApiFailure(error);
    return [];
  }
}

/** Tells the handle's events up to the moment at which its wait ends. */
async function narrate(
  { client, flags, board, outages }: Wait,
  handle: AwaitedHandle,
  ended: AbortSignal,
): Promise<void> {
  const { name, generation } = handle;
  const timeline = new Timeline(client, name);
  async function redrawBar(): Promise<void> {
    if (!board.showsBars) return;
    board.update(await retrying(() => client.getHandle(name, { signal: ended }), { signal: ended }));
  }
  async function warnIfEndless(): Promise<void> {
    const { id } = flags;
    if (id === undefined) return;
    const now = await retrying(() => client.poll(name, { id, timeout: 0, signal: ended }), { signal: ended });
    const warning = describeEndless(now, id);
    if (warning !== undefined) board.screen.warn(styled("yellow", warning));
  }
  try {
    const recent = await retrying(() => timeline.recent(RECENT_EVENTS), { signal: ended });
    board.tell(
      name,
      recent.filter((event) => event.generation >= generation),
    );
    board.announce(handle);
    // Some of those may have come since the handle was read.
    await redrawBar();
    await warnIfEndless();
    for await (const events of timeline.follow(outages, ended)) {
      board.tell(name, events);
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
    for await (const events of timeline.rest()) board.tell(name, events);
  } catch (error) {
    skipApiFailure(error);
  }
}

/** The handle was deleted, or the server has gone. The verdict says so, and must not be lost for want of a story. */
function skipApiFailure(error: unknown): void {
  if (!(error instanceof WaitcondError)) throw error;
}
