// Parks requests until a project's lists have changed. What has changed is read from the database alone, so every node
// agrees on it. A commit here or a word from another node only says when to look, and one look serves all who wait.
import { setTimeout as sleep } from "node:timers/promises";
import type { Watched } from "../../engine/engine.js";
import type { EngineClient } from "../engine-client.js";
import type { WaitLimits, Waiters, Wake, WakeCause } from "./waiters.js";

/** Other nodes' notifications can be lost, as they all are behind PgBouncer. */
const POLL_MS = 1000;
/** However many commits there are, the database is asked no more often than this. */
const BETWEEN_LOOKS_MS = 200;
const LISTS_AT_ONCE = 100;

interface Watcher {
  /** The version of the lists that it has seen. */
  readonly version: number;
  readonly wake: Wake;
}

interface Group {
  readonly watched: Watched;
  readonly watchers: Set<Watcher>;
}

export const toWatchedKey = ({ project, withSubprojects = false, unnamed }: Watched) =>
  `${project ?? "*"} ${String(withSubprojects)} ${String(unnamed)}`;

export class ListWatchers {
  readonly #groups = new Map<string, Group>();
  readonly #poll: NodeJS.Timeout | undefined;
  #isDue = false;
  #isLooking = false;
  #isStopped = false;

  /** Each parked request takes one of the places of `waiters`. */
  constructor(
    private readonly client: EngineClient,
    private readonly waiters: Waiters,
  ) {
    client.onCommit(({ changesLists }) => changesLists && this.#look());
    client.engine.onRemoteChange(() => this.#look());
    if (client.engine.hasOtherNodes) this.#poll = setInterval(() => this.#look(), POLL_MS);
  }

  park(watched: Watched, version: number, limits: WaitLimits): Promise<WakeCause> {
    if (this.#isStopped) return Promise.resolve("over");
    return this.waiters.hold(limits, (wake) => {
      const key = toWatchedKey(watched);
      const group = this.#groups.get(key) ?? { watched, watchers: new Set() };
      const watcher = { version, wake };
      group.watchers.add(watcher);
      this.#groups.set(key, group);
      // The lists may have changed between the caller's read and now.
      this.#look();
      return () => {
        group.watchers.delete(watcher);
        if (group.watchers.size === 0) this.#groups.delete(key);
      };
    });
  }

  /** Answers everyone now, and whoever comes later at once. */
  stop(): void {
    this.#isStopped = true;
    clearInterval(this.#poll);
    for (const { watchers } of this.#groups.values()) for (const { wake } of watchers) wake("over");
  }

  #look(): void {
    this.#isDue = this.#groups.size > 0;
    if (this.#isDue && !this.#isLooking) void this.#keepLooking();
  }

  async #keepLooking(): Promise<void> {
    this.#isLooking = true;
    while (this.#isDue) {
      this.#isDue = false;
      const startedMs = performance.now();
      const groups = [...this.#groups.values()];
      while (groups.length > 0 && !this.#isStopped) await this.#wakeOutdated(groups.splice(0, LISTS_AT_ONCE));
      // With thousands of projects watched, a look takes longer, and so does the pause after it.
      const pauseMs = Math.min(POLL_MS, Math.max(BETWEEN_LOOKS_MS, 4 * (performance.now() - startedMs)));
      await sleep(pauseMs, undefined, { ref: false });
    }
    this.#isLooking = false;
  }

  async #wakeOutdated(groups: readonly Group[]): Promise<void> {
    // One who is parked during the read may have seen a later version than it gives.
    const parked = groups.map(({ watchers }) => [...watchers]);
    const watched = groups.map((group) => group.watched);
    // If the database cannot be read, each watcher reads for itself, and so learns that.
    const versions = await this.client.query("readListVersions", { watched }).catch((): number[] => []);
    for (const [index, watchers] of parked.entries())
      for (const { version, wake } of watchers) if (version !== versions[index]) wake("news");
  }
}
