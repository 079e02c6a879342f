// Keeps a synchronous standby's absence from filling PostgreSQL with backends, and from weakening any answer.
//
// A commit waits for the standby without limit, even after its client has gone, so it has to be ended. That does not
// roll it back: it becomes visible while the primary alone has it. So every node first stops reading and writing, well
// before any node ends a commit, and goes on only when the standby has confirmed a later one. A node that could not
// look in time, as when a pooler's connections are all stuck, gives no read without such a confirmation.
import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import { Unavailable } from "../../database.js";

const LOOK_EVERY_MS = 1000;
const STOP_AFTER_SECONDS = 5;
const END_AFTER_SECONDS = 10;
/** When no commit is stuck, none can be ended for this long. */
const SAFE_FOR_MS = (END_AFTER_SECONDS - STOP_AFTER_SECONDS) * 1000;

/** Tells our commits from those of other programs. It comes first, since PostgreSQL shows only a statement's beginning. */
const COMMIT_MARK = "/* waitcond commit */";

/**
 * Begins the text that commits a write. A transaction that changed nothing would not wait for the disk or the standby,
 * though its answer may rest on a commit that they lack. The row lock gives it something to log.
 */
export const BEFORE_COMMIT = `${COMMIT_MARK}
  SELECT FROM waitcond_schema WHERE txid_current_if_assigned() IS NULL FOR KEY SHARE`;

/** Finds the commits of every node, even of one that has been killed. */
const END_STUCK_COMMITS = `
  SELECT CASE WHEN query_start < now() - interval '${END_AFTER_SECONDS} s' THEN pg_terminate_backend(pid) END AS ended
  FROM pg_stat_activity
  WHERE wait_event = 'SyncRep' AND query_start < now() - interval '${STOP_AFTER_SECONDS} s'
    AND datname = current_database() AND usename = session_user AND starts_with(query, '${COMMIT_MARK}')`;

const LOOK = `SELECT current_setting('synchronous_standby_names') <> '' AND NOT pg_is_in_recovery() AS has_standby,
  count(*) > 0 AS is_stuck, count(ended) FROM (${END_STUCK_COMMITS}) AS stuck`;

interface Look {
  readonly has_standby: boolean;
  readonly is_stuck: boolean;
}

export class StandbyAway extends Unavailable {
  constructor() {
    super("PostgreSQL's synchronous standby does not confirm commits.");
  }
}

/** The commit is on the primary, and its wait for the standby was ended, by a node or by an operator. */
export class WaitCancelled extends StandbyAway {}

/** PostgreSQL reports a commit whose wait was cancelled as a success, with only this warning. */
export const isWaitCancelled = ({ routine }: Pick<pg.DatabaseError, "routine">) => routine === "SyncRepWaitForLSN";

/** Transactions that run even while the standby is away. */
export interface StandbyAccess {
  query(text: string): Promise<Look[]>;
  commitNothing(): Promise<void>;
}

export class StandbyWatch {
  #isAway = false;
  #hasStandby = false;
  /** Until this `performance.now()`, the standby has every commit that a read can see. */
  #safeUntilMs = 0;
  #confirming: Promise<void> | undefined;
  readonly #closing = new AbortController();

  constructor(
    private readonly database: StandbyAccess,
    private readonly onAway: (error: Error) => void,
  ) {}

  /** A node that starts has not seen what became of earlier commits, so it too needs a confirmed one first. */
  async start(): Promise<void> {
    void this.#keepLooking();
    await this.#look();
    await this.vouchForRead();
  }

  /** Resolves if the standby has all that a read can have seen so far. That takes a commit only after a late look. */
  async vouchForRead(): Promise<void> {
    const readMs = performance.now();
    while (this.#hasStandby && readMs > this.#safeUntilMs) await this.#confirm();
  }

  get isAway(): boolean {
    return this.#isAway;
  }

  noteAway(): void {
    if (!this.#isAway) this.onAway(new StandbyAway());
    this.#isAway = true;
  }

  close(): void {
    this.#closing.abort();
  }

  async #keepLooking(): Promise<void> {
    while (await sleep(LOOK_EVERY_MS, true, { signal: this.#closing.signal }).catch(() => false)) {
      // Any other outage is told by the requests that meet it.
      await this.#look().catch(() => undefined);
      if (this.#isAway) this.#confirm().catch(() => undefined);
    }
  }

  async #look(): Promise<void> {
    const beganMs = performance.now();
    const [look] = await this.database.query(LOOK);
    this.#hasStandby = look?.has_standby === true;
    if (look?.is_stuck) this.noteAway();
    // A look that comes late may have missed a commit that was stuck and has been ended since.
    if (!this.#isAway && performance.now() <= this.#safeUntilMs) this.#noteSafe(beganMs);
  }

  #noteSafe(atMs: number): void {
    this.#safeUntilMs = Math.max(this.#safeUntilMs, atMs + SAFE_FOR_MS);
  }

  /** The standby takes the log in order, so with this commit it has all those before it. */
  #confirm(): Promise<void> {
    const beganMs = performance.now();
    return (this.#confirming ??= this.database
      .commitNothing()
      .then(() => {
        this.#isAway = false;
        this.#noteSafe(beganMs);
      })
      .finally(() => (this.#confirming = undefined)));
  }
}
