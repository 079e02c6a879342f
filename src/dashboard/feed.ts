// Keeps a page up to date with one long poll. When it is answered, all that is on show is loaded again. The next poll's
// cursor is older than those loads, so no change falls between them.
import { useEffect, useRef } from "preact/hooks";
import { sleep } from "../client/retry.js";
import { reload } from "./cache.js";
import { nowMs, setClock } from "./clock.js";
import { noteAnswer, noteError, outage } from "./outage.js";
import { useSession } from "./session.js";

/** A poll ends after this long even with no news, since reasons tell ages, and so that a server that hangs is noticed. */
const HOLD_SECONDS = 15;
/** A beat with no output does not end a poll, yet the page shows when each machine was last heard. */
const HOLD_SECONDS_WHILE_BOOTING = 4;
const SHORTEST_PAUSE_MS = 300;
/** Slow loads lengthen the pause, so that a tab takes a bounded share of a busy server. */
const PAUSE_PER_LOAD_TIME = 3;
const LONGEST_PAUSE_MS = 10_000;
const PAUSE_AFTER_ERROR_MS = 1500;

type Poll = (cursor: string | undefined, signal: AbortSignal) => Promise<{ next: string; now: string }>;

async function follow(poll: Poll, signal: AbortSignal): Promise<void> {
  for (let cursor: string | undefined; ;) {
    try {
      const askedMs = nowMs();
      const { next, now } = await poll(cursor, signal);
      cursor = next;
      setClock(now, askedMs);
      noteAnswer();
    } catch (error) {
      signal.throwIfAborted();
      cursor = undefined;
      noteError(error as Error);
    }
    const startedMs = performance.now();
    // Any other error, such as that the handle is gone, is for the page's own loads to show.
    if (outage.get() === undefined) await reload();
    const pauseMs = Math.min((performance.now() - startedMs) * PAUSE_PER_LOAD_TIME, LONGEST_PAUSE_MS);
    await sleep(Math.max(pauseMs, cursor === undefined ? PAUSE_AFTER_ERROR_MS : SHORTEST_PAUSE_MS), signal);
    // After a failed load, ask at once, and do not wait for the next change.
    if (outage.get() !== undefined) cursor = undefined;
  }
}

function useFeed(poll: Poll, inputs: readonly unknown[]): void {
  const latest = useRef(poll);
  latest.current = poll;
  useEffect(() => {
    let stop = new AbortController();
    function followIfVisible() {
      stop.abort();
      const { signal } = (stop = new AbortController());
      if (document.hidden) return;
      follow((...given) => latest.current(...given), signal).catch((error: unknown) => {
        if (!signal.aborted) throw error;
      });
    }
    followIfVisible();
    document.addEventListener("visibilitychange", followIfVisible);
    return () => {
      document.removeEventListener("visibilitychange", followIfVisible);
      stop.abort();
    };
  }, inputs);
}

/** Follows the lists of the project on show, or of every project that the key reaches. */
export function useProjectFeed(isAllProjects = false): void {
  const { client, allProjectsClient } = useSession();
  useFeed(
    (cursor, signal) =>
      (isAllProjects ? allProjectsClient : client).getChanges({
        cursor,
        signal,
        timeout: HOLD_SECONDS,
        all_projects: isAllProjects || undefined,
      }),
    [client, isAllProjects],
  );
}

export function useHandleFeed(name: string, isBooting = false): void {
  const { client } = useSession();
  const timeout = isBooting ? HOLD_SECONDS_WHILE_BOOTING : HOLD_SECONDS;
  useFeed((cursor, signal) => client.getFeed(name, { include: "handle", cursor, signal, timeout }), [client, name]);
}
