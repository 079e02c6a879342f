import { randomBytes } from "node:crypto";
import pg from "pg";
import {
  NoRoom,
  ROOM_BYTES,
  Unavailable,
  type ChangeListener,
  type Database,
  type Sql,
  type Work,
  type WriteOptions,
} from "../../database.js";
import { listMigrations } from "../migrations.js";
import type { Notifier } from "./notifier.js";
import { Connection, cut, LIMIT_IDLING } from "./connection.js";
import { LockConflict, throwFault } from "./faults.js";
import { LockQueues } from "./lock-queues.js";
import { PostgresSql } from "./sql.js";
import { BEFORE_COMMIT, StandbyAway, StandbyWatch, WaitCancelled } from "./standby.js";
import type { Target } from "./target.js";
import { Watchdog } from "./watchdog.js";

/** Reads, and writes of each priority, have connections of their own, so that no crowd holds up a signal. */
const POOL_SIZES = { signals: 1, high: 2, normal: 3, reads: 4 };
const POOL_WAIT_LIMIT_MS = 30_000;
const STATEMENT_LIMIT_MS = 30_000;
/** After this long a transaction gives its connection to the next in line, and tries again for its lock later. */
const LOCK_TRY_MS = 200;

// Settings are made in each transaction, since behind a pooler the next may run in another session.
/**
 * Begins each transaction, and fails it once a newer release has migrated the database. A migration takes the same
 * table's lock first, so none can come between this check and the commit.
 */
const REQUIRE_SCHEMA = `LOCK TABLE waitcond_schema IN ACCESS SHARE MODE;
  SELECT waitcond_require_schema(${listMigrations("postgres").length})`;
const LIMITS = `SET LOCAL statement_timeout = ${STATEMENT_LIMIT_MS};
  SET LOCAL lock_timeout = ${LOCK_TRY_MS};
  ${LIMIT_IDLING};
  ${REQUIRE_SCHEMA}`;
const BEGIN_READ = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ${LIMITS}`;
/** Every value of synchronous_commit but `off` waits for the disk, so the others stay as the operator chose. */
const BEGIN_WRITE = `BEGIN ISOLATION LEVEL READ COMMITTED; ${LIMITS}; SET LOCAL client_min_messages = warning;
  SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`;

interface Kind {
  readonly begin: string;
  readonly beforeCommit: string;
  readonly runsWithoutStandby?: boolean;
}

const READ: Kind = { begin: BEGIN_READ, beforeCommit: "" };
const WRITE: Kind = { begin: BEGIN_WRITE, beforeCommit: BEFORE_COMMIT };

/** A new table needs a new file. It is unlogged, since PostgreSQL stops when its log runs out of room. */
async function tryRoom(sql: Sql): Promise<void> {
  // Between migrations a node can run as a role that may not create tables. It is ready all the same.
  const mayCreate = await sql.query("SELECT 1 WHERE has_schema_privilege(current_schema(), 'CREATE')");
  if (mayCreate.length === 0) return;
  const table = `waitcond_room_${randomBytes(8).toString("hex")}`;
  await sql.query(
    `CREATE UNLOGGED TABLE ${table} AS SELECT repeat('x', 1024) FROM generate_series(1, ${ROOM_BYTES / 1024});
     DROP TABLE ${table}`,
  );
}

export interface PostgresOptions {
  /** Stands in for the database's clock. */
  readonly clock?: () => number;
  /** Stands in for the process's variables. */
  readonly env?: NodeJS.ProcessEnv;
  /** For faults that belong to no one call. */
  readonly onError: (error: Error) => void;
}

export class PostgresDatabase implements Database {
  readonly #connections = new Set<pg.Client>();
  readonly #pools: Record<keyof typeof POOL_SIZES, pg.Pool>;
  readonly #lockQueues = new LockQueues();
  readonly #watchdog: Watchdog;
  readonly #standby: StandbyWatch;
  readonly #running = new Set<Promise<unknown>>();
  #closed: Promise<void> | undefined;
  #hasRoom = false;

  constructor(
    target: Target,
    private readonly notifier: Notifier,
    private readonly options: PostgresOptions,
  ) {
    const open = (name: keyof typeof POOL_SIZES) => this.#openPool(target, POOL_SIZES[name]);
    this.#pools = { signals: open("signals"), high: open("high"), normal: open("normal"), reads: open("reads") };
    this.#watchdog = new Watchdog(target, (error) => {
      // The idle ones too: after a failover they lead nowhere.
      for (const connection of this.#connections) cut(connection);
      options.onError(error);
    });
    const { reads, normal } = this.#pools;
    this.#standby = new StandbyWatch(
      {
        query: (text) => this.#run(reads, { ...READ, runsWithoutStandby: true }, (sql) => sql.query(text)),
        commitNothing: () => this.#run(normal, { ...WRITE, runsWithoutStandby: true }, () => Promise.resolve()),
      },
      options.onError,
    );
  }

  /** Rejects if there is a synchronous standby that does not confirm a commit. */
  watchStandby(): Promise<void> {
    return this.#standby.start();
  }

  write<Result>(work: Work<Result>, { priority = "normal", key }: WriteOptions = {}): Promise<Result> {
    return this.#lockQueues.run(key, () => this.#run(this.#pools[priority], WRITE, work));
  }

  async read<Result>(work: Work<Result>): Promise<Result> {
    const result = await this.#lockQueues.run(undefined, () => this.#run(this.#pools.reads, READ, work));
    await this.#standby.vouchForRead();
    return result;
  }

  /** Only a real write finds out that this is a standby. */
  check(): Promise<void> {
    const tryWriting: Work<void> = async (sql) => {
      if (!this.#hasRoom) {
        await tryRoom(sql);
        this.#hasRoom = true;
      }
      await sql.query("UPDATE waitcond_schema SET version = version");
    };
    return this.write(tryWriting, { priority: "high" });
  }

  /** Autovacuum does it. */
  reclaimSpace(): Promise<void> {
    return Promise.resolve();
  }

  onRemoteChange(listener: ChangeListener): void {
    this.notifier.listeners.push(listener);
  }

  close(): Promise<void> {
    return (this.#closed ??= this.#close());
  }

  async #close(): Promise<void> {
    this.notifier.close();
    this.#standby.close();
    // With the watch closed, nothing would end the wait of a commit for an absent standby.
    if (this.#standby.isAway) for (const connection of this.#connections) cut(connection);
    await Promise.allSettled(this.#running);
    this.#watchdog.close();
    await Promise.all(Object.values(this.#pools).map((pool) => pool.end()));
    // Their goodbyes are sent. A server that hangs must not keep the process alive by leaving them unanswered.
    for (const connection of this.#connections) cut(connection);
  }

  #openPool(target: Target, size: number): pg.Pool {
    const pool = new pg.Pool({
      Client: class extends Connection {
        constructor() {
          super(target, { pipeline: true, query_timeout: STATEMENT_LIMIT_MS });
        }
      },
      max: size,
      connectionTimeoutMillis: POOL_WAIT_LIMIT_MS,
    });
    pool.on("connect", (client) => this.#connections.add(client));
    pool.on("remove", (client) => this.#connections.delete(client));
    // An idle connection that breaks is dropped by the pool, and nothing is lost with it.
    return pool.on("error", () => undefined);
  }

  async #run<Result>(pool: pg.Pool, kind: Kind, work: Work<Result>): Promise<Result> {
    if (this.#closed !== undefined) throw new Unavailable("The server is stopping.");
    if (this.#isBarred(kind)) throw new StandbyAway();
    const running = this.#watchdog.guard(() => this.#transact(pool, kind, work));
    this.#running.add(running);
    try {
      return await running;
    } catch (error) {
      if (error instanceof NoRoom) this.#hasRoom = false;
      if (error instanceof WaitCancelled) this.#standby.noteAway();
      throw error;
    } finally {
      this.#running.delete(running);
    }
  }

  #isBarred({ runsWithoutStandby = false }: Kind): boolean {
    return this.#standby.isAway && !runsWithoutStandby;
  }

  async #transact<Result>(pool: pg.Pool, kind: Kind, work: Work<Result>): Promise<Result> {
    const givenUpBefore = this.#watchdog.timesGivenUp;
    const connection = await pool.connect().catch(throwFault);
    // Its caller was told that it failed, so it must not run now that its turn has come.
    if (this.#watchdog.timesGivenUp !== givenUpBefore) {
      connection.release();
      throw new Unavailable("The transaction was abandoned.");
    }
    if (this.#isBarred(kind)) {
      connection.release();
      throw new StandbyAway();
    }
    const sql = new PostgresSql(connection, kind.begin, this.options.clock, this.#watchdog.heard);
    let result: Result;
    try {
      result = await work(sql);
      const changed = [...sql.changed];
      await sql.commit(`${kind.beforeCommit}; ${changed.length === 0 ? "" : this.notifier.buildNotify(changed)}`);
    } catch (error) {
      const isBroken = error instanceof Unavailable && !(error instanceof LockConflict);
      const reusable = !isBroken && (await sql.rollBack());
      if (!reusable) cut(connection);
      connection.release(!reusable);
      throw error;
    }
    connection.release();
    return result;
  }
}
