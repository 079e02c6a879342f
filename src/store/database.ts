// What the tables need from a database. Their SQL is written once, against these interfaces.
import { problem, ProblemError, type Problem } from "../problems/problem.js";

export type Value = string | number | null;
export type Row = Readonly<Record<string, Value>>;

export const listColumns = (rows: readonly Row[]) => Object.keys(rows[0] ?? {});

/** The key of a handle or a webhook. */
export type ProjectName = { project: string; name: string };

export interface FindOptions {
  readonly columns?: string;
  /** Locks each row, in the order of the keys. "skip" leaves out the rows that another transaction has locked. */
  readonly lock?: "wait" | "skip";
}

/** The statements of one transaction. The methods that take rows need one round trip for all of them. */
export interface Sql {
  /** Ends a SELECT so that it locks its rows, and leaves out those that another transaction has locked. */
  readonly skipLocked: string;
  /** Gives the time by the database's clock. Read it after taking locks. */
  now(): Promise<number>;
  /** Runs a statement with `?` placeholders. */
  query<Result = never>(text: string, values?: readonly Value[]): Promise<Result[]>;
  /** Gives the rows that have these unique keys. */
  find<Result>(table: string, keys: readonly Row[], options?: FindOptions): Promise<Result[]>;
  /** Inserts rows that all have the same columns. `onConflict` is what follows ON CONFLICT. */
  insert(table: string, rows: readonly Row[], onConflict?: string): Promise<void>;
  /** Sets the given columns of each row, found by its `key` column. All rows have the same columns. */
  update(table: string, key: string, rows: readonly Row[]): Promise<void>;
  remove(table: string, keys: readonly Row[]): Promise<void>;
  /** Tells the other nodes, once this transaction commits, that these handles have changed. */
  announce(handleIds: readonly string[]): void;
}

export type Work<Result> = (sql: Sql) => Promise<Result>;

/** A change is only a hint to read again. "any" means that it is not known which handles changed. */
export type ChangeListener = (handleIds: readonly string[] | "any") => void;

export interface WriteOptions {
  /**
   * "signals" never waits for a handle's lock, and goes first. "high" goes ahead of the rest too, but may wait for a
   * lock. The default is "normal".
   */
  readonly priority?: "signals" | "high" | "normal";
  /** Writes with the same key take turns, so that those for one busy handle use up a single connection. */
  readonly key?: string;
}

export interface ReadOnlyDatabase {
  /** `work` sees one moment's data throughout. */
  read<Result>(work: Work<Result>): Promise<Result>;
  /** Lets the transactions that have begun finish. */
  close(): Promise<void>;
}

export interface Database extends ReadOnlyDatabase {
  /**
   * Resolves once the commit is on disk. If `work` throws, nothing was stored. `work` may be run again after a
   * rollback, and may await nothing but its `Sql`: on SQLite every other write waits for it.
   */
  write<Result>(work: Work<Result>, options?: WriteOptions): Promise<Result>;
  /** Rejects while the database cannot be written to, or has no room for a signal. */
  check(): Promise<void>;
  /** Gives back disk space that is no longer needed, where the database does not do so itself. */
  reclaimSpace(): Promise<void>;
  /** Calls `listener` when another node has committed a change. It must not throw. */
  onRemoteChange(listener: ChangeListener): void;
}

/** Storage is down, full or locked, which passes. If it happened during a commit, the outcome is unknown. */
export class Unavailable extends ProblemError {
  /** `cause` is the driver's error, and `more` is for the caller. */
  constructor(detail: string, cause?: unknown, more?: Pick<Problem, "cause">) {
    super(problem("unavailable", detail, more), { cause });
  }
}

/** A write failed for want of room, or for another fault of the disk. */
export class NoRoom extends Unavailable {}

/**
 * A full disk can go on taking small writes in place. So after a start, and after any write that found no room, a check
 * also writes this much where it is new. It is twice the largest signal.
 */
export const ROOM_BYTES = 2 * 1024 * 1024;
