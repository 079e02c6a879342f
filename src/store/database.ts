// All that the store needs from a database. The store's logic and SQL are written once, against this.
import { problem, ProblemError } from "../problems/problem.js";

export type Value = string | number | null;
export type Row = Readonly<Record<string, Value>>;

export const columnsOf = (rows: readonly Row[]) => Object.keys(rows[0] ?? {});

/** What finds a handle or a webhook. */
export type ProjectName = { project: string; name: string };

/** Statements within one transaction. The methods that take rows do in one trip what a batch needs. */
export interface Sql {
  /** The time by the database's clock. Read it after taking locks. */
  now(): Promise<number>;
  /** Runs a statement with `?` placeholders. */
  query<Result = never>(text: string, values?: readonly Value[]): Promise<Result[]>;
  /** The rows that have these unique keys. With `lock`, each is locked, in the order given. */
  find<Result>(table: string, keys: readonly Row[], options?: { columns?: string; lock?: boolean }): Promise<Result[]>;
  /** All rows have the same columns. `onConflict` is what follows ON CONFLICT. */
  insert(table: string, rows: readonly Row[], onConflict?: string): Promise<void>;
  /** Sets the given columns of each row, found by its `key` column. All rows have the same columns. */
  update(table: string, key: string, rows: readonly Row[]): Promise<void>;
  remove(table: string, keys: readonly Row[]): Promise<void>;
  /** Has the listeners on every node told, once this commits, that these handles have changed. */
  announce(handleIds: readonly string[]): void;
}

/** Only ever a hint to look again. "any" means that it is not known which handles changed. */
export type ChangeListener = (handleIds: readonly string[] | "any") => void;

/** `work` may await nothing but its `Sql`: on SQLite, every other transaction waits for it. */
export interface Database {
  readonly kind: "sqlite" | "postgres";
  /** Resolves once the commit is on disk. If `work` throws, nothing was stored. */
  write<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result>;
  /** Sees one moment's data throughout. */
  read<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result>;
  /** Rejects while the database cannot be written to, or has no room for a signal. */
  check(): Promise<void>;
  onChange(listener: ChangeListener): void;
  close(): Promise<void>;
}

/** Storage is down, full or locked, which passes. If it happened during a commit, the outcome is unknown. */
export class Unavailable extends ProblemError {
  constructor(detail: string, cause?: unknown) {
    super(problem("unavailable", detail), { cause });
  }
}

/** A write failed for want of room, or for another fault of the disk. */
export class NoRoom extends Unavailable {}

/**
 * A full disk can go on taking small writes in place. So after a start, and after any write that found no room, a check
 * also writes this much where it is new. It is twice the largest signal.
 */
export const ROOM_BYTES = 2 * 1024 * 1024;
